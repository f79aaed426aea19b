"""What the package says of the C API, against the headers."""

import os
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import pith
from pith import _calls, options
from pith._native import choices_of, ffi, lib
from pith._structs import fields_of, hints_of, paths_of

# A struct's options, each with the member that it fills; and the fields that are set otherwise.
STRUCTS = {
    "pith_runtime": ({options.RuntimeOptions: ""}, "monitor cluster"),
    "pith_model_options": ({options.NetworkOptions: ""}, "from arch nodes core path"),
    "pith_train_options": (
        {
            options.RunOptions: "",
            options.NetworkOptions: "model.",
            options.RedrawOptions: "init.redraw.",
        },
        "data out command on_epoch on_fold nodes core path",
    ),
    "pith_eval_options": ({options.LabelOptions: ""}, "data all predictions"),
    "pith_explain_options": ({options.CheckOptions: ""}, "out"),
    "pith_generate_options": ({options.DrawOptions: ""}, "generator nodes"),
    "pith_correlate_options": ({options.SeriesOptions: ""}, "paths count series"),
}


def leaves(ctype, prefix=""):
    for name, field in fields_of(ctype).items():
        if field.kind == "struct" and field.cname[5:] not in ("optional", "holdout", "monitor"):
            yield from leaves(field, f"{prefix}{name}.")
        else:
            yield prefix + name, field


@pytest.mark.parametrize("struct", STRUCTS)
def test_every_field_has_an_option_and_every_choice_a_name(struct):
    groups, set_otherwise = STRUCTS[struct]
    fields = dict(leaves(ffi.typeof(struct)))
    for group, member in groups.items():
        for name, hint in hints_of(group).items():
            plain = typing.get_type_hints(group)[name]
            for path in paths_of(name, hint):
                field = fields.pop(member + path)
                if typing.get_origin(plain) is typing.Literal:
                    named = set(typing.get_args(plain))
                    assert named <= choices_of(field).keys()
                    assert named >= {choice for choice, at in choices_of(field).items() if at}
    assert {path.split(".")[-1] for path in fields} == set(set_otherwise.split())


def test_every_failure_has_an_exception():
    statuses = set(ffi.typeof("pith_status").elements)
    assert statuses - _calls._ERRORS.keys() == {lib.PITH_OK, lib.PITH_CANCELLED}


def test_the_library_has_every_function_that_the_headers_declare():
    assert all(hasattr(lib, name) for name in dir(lib)) and "pith_train" in dir(lib)


def test_importing_needs_neither_torch_nor_networkx():
    script = "import sys, pith; assert not {'torch', 'networkx', 'PIL'} & sys.modules.keys()"
    environment = os.environ | {"PYTHONPATH": str(Path(pith.__file__).parents[1])}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)
