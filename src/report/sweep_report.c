#include "report/sweep_report.h"

#include <math.h>

static void write_verdict(Page *page, const pith_sweep_result *result) {
    int spots = 0, compared = 0, above = 0;
    double margin = NAN;
    for (const pith_sweep_setting *setting = result->settings;
         setting < result->settings + result->plan.settings; setting++) {
        spots += setting->sweet_spot;
        compared += !isnan(setting->gain);
        above += setting->gain > 0;
        margin = fmin(margin, setting->margin);
    }
    if (compared == 0)
        return;
    page_print(page, "<p>%d of %d settings have a higher mean than their baseline. ", above,
               compared);
    if (isnan(margin))
        page_print(page, "With one run each, that cannot be told from noise: give <code>--seeds "
                         "5</code>.</p>\n");
    else
        page_print(page,
                   "<b>%d %s beyond noise</b>: with this many settings and this spread over seeds, "
                   "a sweet spot takes a gain of %.1f points.</p>\n",
                   spots, spots == 1 ? "is" : "are", 100 * margin);
}

static void write_winner(Page *page, const pith_sweep_result *result) {
    const pith_sweep_setting *winner = &result->settings[result->winner];
    const pith_scores *test = &result->best.test;
    page_print(page, "<div class='tiles'><div>Winner<b>");
    page_text(page, winner->name);
    page_print(page,
               "</b><small>by its mean; <a href='best/report.html'>its best run</a></small></div>\n"
               "<div>Validation accuracy<b>%.1f%%</b><small>of %lld images, which chose it and so "
               "flatter it</small></div>\n",
               100 * winner->accuracy, (long long)result->plan.val_images);
    if (test->images > 0)
        page_print(
            page,
            "<div>Test accuracy<b>%.1f%%</b><small>%.1f to %.1f%%, on %lld images</small></div>\n",
            100 * test->accuracy, 100 * test->accuracy_ci.low, 100 * test->accuracy_ci.high,
            (long long)test->images);
    page_print(page, "</div>\n");
}

static void write_mean(Page *page, double mean, double deviation) {
    page_print(page, "<td class='number'>");
    if (!isnan(mean))
        page_print(page, "%.2f", 100 * mean);
    if (!isnan(deviation))
        page_print(page, " &plusmn; %.2f", 100 * deviation);
    page_print(page, "</td>");
}

static void write_setting(Page *page, const SweepReport *report, int index) {
    const pith_sweep_setting *setting = &report->result->settings[index];
    page_print(page, "<tr><th>");
    page_text(page, setting->name);
    page_print(page, "</th><td class='number'>%d</td>", setting->runs);
    write_mean(page, setting->accuracy, setting->deviation);
    page_print(page, "<td class='number'>%s", setting->baseline == index ? "baseline" : "");
    if (!isnan(setting->gain))
        page_print(page, "%+.2f", 100 * setting->gain);
    if (!isnan(setting->gain_ci.low))
        page_print(page, " <small>(%+.2f to %+.2f)</small>", 100 * setting->gain_ci.low,
                   100 * setting->gain_ci.high);
    page_print(page, "</td>");
    if (report->options->test_all)
        write_mean(page, setting->test_accuracy, setting->test_deviation);
    write_mean(page, setting->connection_ratio, NAN);
    page_print(page, "<td>%s</td></tr>\n", setting->sweet_spot ? "sweet spot" : "");
}

static void write_settings(Page *page, const SweepReport *report) {
    const int *order = report->result->ranking;
    page_print(
        page,
        "<h2>Settings</h2>\n<div class='wide'><table><caption>In per cent: the mean and the "
        "standard "
        "deviation over seeds. The gain is paired by seed; its 95%% interval does not allow for "
        "the number of settings.</caption>\n<tr><th>Setting</th><th>Runs</th><th>Validation</th>"
        "<th>Gain</th>%s<th>Connection ratio</th><th></th></tr>\n",
        report->options->test_all ? "<th>Test</th>" : "");
    for (int rank = 0; rank < report->result->plan.settings; rank++)
        if (report->result->settings[order[rank]].runs > 0)
            write_setting(page, report, order[rank]);
    page_print(page, "</table></div>\n");
}

static void write_failures(Page *page, const SweepReport *report) {
    if (report->result->failed > 0)
        page_print(page, "<h2>Runs that failed</h2>\n");
    for (const pith_sweep_run *run = report->runs; run < report->runs + report->run_count; run++) {
        if (run->error) {
            page_print(page, "<p><b>");
            page_text(page, run->setting);
            page_print(page, "</b>, seed %llu: ", (unsigned long long)run->seed);
            page_text(page, run->error);
            page_print(page, "</p>\n");
        }
    }
}

static pith_status write_body(Page *page, const SweepReport *report) {
    const pith_sweep_result *result = report->result;
    TRY_SET(page->figures, arena_format(&page->arena, "%s/report-figures", report->options->out));
    TRY(folder_create(page->figures));
    page_print(page, "<h1>A sweep of %d settings</h1>\n", result->plan.settings);
    if (result->winner >= 0)
        write_winner(page, result);
    else
        page_print(
            page,
            "<p><b>Unfinished:</b> %d of %d runs have ended, and no winner is tested yet.</p>\n",
            report->run_count, result->plan.runs);
    write_verdict(page, result);
    if (report->options->command) {
        page_print(page, "<pre>");
        page_text(page, report->options->command);
        page_print(page, "</pre>\n");
    }
    TRY(sweep_heat_maps(page, report));
    TRY(sweep_curves(page, report));
    write_settings(page, report);
    write_failures(page, report);
    return PITH_OK;
}

pith_status sweep_report_write(const SweepReport *report, const char *path) {
    Page page;
    TRY(page_begin_html(path, "Sweep", &page));
    page_note(&page, write_body(&page, report));
    return page_finish_html(&page);
}

pith_status sweep_report_write_runs(const SweepReport *report, const char *path) {
    Page page;
    TRY(page_begin(path, &page));
    page_print(
        &page,
        "setting,nodes,core,seed,round,best_epoch,val_accuracy,val_balanced_accuracy,val_loss,"
        "test_accuracy,connection_ratio,seconds,error\n");
    for (const pith_sweep_run *run = report->runs; run < report->runs + report->run_count; run++) {
        const pith_epoch *best = run->best;
        const double figures[] = {best ? (double)best->epoch : NAN,
                                  best ? best->val_accuracy : NAN,
                                  best ? best->val_balanced_accuracy : NAN,
                                  best ? best->val_loss : NAN,
                                  run->test_accuracy,
                                  run->connection_ratio,
                                  run->seconds};
        page_csv_text(&page, run->setting);
        page_print(&page, ",%d,%d,%llu,%d,", run->nodes, run->core, (unsigned long long)run->seed,
                   run->round);
        for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
            page_print(&page, isnan(figures[i]) ? "," : "%.6g,", figures[i]);
        page_csv_text(&page, run->error);
        page_print(&page, "\n");
    }
    return page_finish(&page);
}
