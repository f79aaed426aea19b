/* The first three colours are those of colour.h. All are lighter on a dark page. */
#include "report/style.h"

const char PALETTE_STYLE[] =
    ":root{--paper:#fff;--card:#f4f5f7;--ink:#1b1f24;--faint:#5b6470;--rule:#d9dde3;"
    "--orange:#d95f02;--violet:#8c6bb1;--blue:#1f6fc4;--green:#14866d;--pink:#c9408a;"
    "--gold:#997400}\n"
    ".orange{color:var(--orange)}.violet{color:var(--violet)}.blue{color:var(--blue)}\n"
    ".green{color:var(--green)}.pink{color:var(--pink)}.gold{color:var(--gold)}\n"
    ".faint{color:var(--faint)}\n";

const char DRAWING_STYLE[] =
    "svg text{font:13px system-ui,sans-serif;fill:var(--faint)}svg .ink{fill:var(--ink)}\n"
    ".rule{stroke:var(--rule)}\n"
    ".line,.edges,.dashed{fill:none;stroke:currentColor;stroke-linejoin:round}\n"
    ".line{stroke-width:2}.dashed{stroke-dasharray:4 4}\n"
    "circle,.filled{fill:currentColor}\n";

const char PAGE_STYLE[] =
    ":root{color-scheme:light dark}\n"
    "@media(prefers-color-scheme:dark){:root{--paper:#14171c;--card:#1e232b;--ink:#e6e9ee;"
    "--faint:#9aa4b2;--rule:#343b46;--orange:#f5913e;--violet:#b196d4;--blue:#64a8f0;"
    "--green:#45c4a4;--pink:#f080bb;--gold:#d9b53c}"
    ".cells{filter:invert(.9) hue-rotate(180deg)}}\n"

    "body{font:16px/1.5 system-ui,sans-serif;background:var(--paper);color:var(--ink);"
    "max-width:60rem;margin:0 auto;padding:1.5rem 1rem 3rem;overflow-wrap:anywhere}\n"
    "h1{font-size:1.4rem;margin:0 0 1rem}\n"
    "h2{font-size:1.15rem;margin:2.5rem 0 .75rem;padding-top:1rem;"
    "border-top:1px solid var(--rule)}\n"
    "h3{font-size:1rem;margin:1.5rem 0 0}\n"
    "pre{background:var(--card);padding:.75rem 1rem;border-radius:.5rem;white-space:pre-wrap}\n"
    "code{white-space:nowrap}sub{line-height:0}\n"
    "figure{margin:0;min-width:0}\n"
    "figcaption,caption,small,summary{font-size:.85rem;color:var(--faint)}\n"
    "summary{cursor:pointer;margin:.5rem 0}\n"

    ".tiles,.row,.gallery{display:grid;gap:1rem;margin:1rem 0;align-items:start}\n"
    ".tiles{grid-template-columns:repeat(auto-fit,minmax(9rem,1fr));align-items:stretch}\n"
    ".tiles div{background:var(--card);border-radius:.5rem;padding:.75rem 1rem}\n"
    ".tiles b{display:block;font-size:1.9rem;line-height:1.2}\n"
    ".tiles small{display:block}\n"
    ".row{grid-template-columns:repeat(auto-fit,minmax(14rem,1fr));gap:1.5rem}\n"
    ".roomy{grid-template-columns:repeat(auto-fit,minmax(min(100%,24rem),1fr))}\n"
    ".roomy figure{width:100%;margin:0 auto}.roomy svg{max-height:23rem}\n"
    ".row figure{max-width:29rem}\n"
    ".gallery{grid-template-columns:repeat(auto-fill,minmax(min(100%,22rem),1fr))}\n"
    "svg,img{display:block;width:100%;margin-bottom:.4rem}\n"
    ".photo{width:auto;max-width:100%;height:auto;max-height:10rem;border-radius:.3rem}\n"
    ".cells{image-rendering:pixelated;outline:1px solid #ccc}\n"

    "table{border-collapse:collapse;font-variant-numeric:tabular-nums;font-size:.9rem}\n"
    "caption{text-align:left;caption-side:bottom;padding-top:.4rem}\n"
    "th,td{padding:.25rem .6rem;text-align:left;border-bottom:1px solid var(--rule)}\n"
    "th{font-weight:600}.list{width:100%}.list th{width:45%}\n"
    ".number{text-align:right;white-space:nowrap}.number small{display:block;font-size:.75rem}\n"
    ".wide{overflow-x:auto}.wide table{width:100%}.wide td:first-child{min-width:4.5rem}.wide "
    "th,.wide td{padding:.25rem .35rem}\n"
    "@media(max-width:30rem){table{font-size:.75rem}.wide th,.wide td{padding:.25rem .15rem}"
    ".wide th{font-size:.68rem}.number small{font-size:.62rem}}\n";
