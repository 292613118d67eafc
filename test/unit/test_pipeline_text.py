import pytest
from opt_runner import PLUGIN_FILE

from glow.backends.registry import all_passes
from glow.passes.manager.editing import PipelineEdits
from glow.passes.manager.pipeline_parser import MAX_NESTING, format_pipeline, parse_pipeline
from glow.passes.manager.plugins import load_plugins
from glow.passes.manager.runner import expanded
from glow.support.errors import PipelineError


def parse(text):
    return parse_pipeline(text, all_passes(load_plugins([PLUGIN_FILE])))


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ("", ("hello", None, False)),
        ("sizes=4,8 warn", ("hello", (4, 8), True)),
        ("sizes={4} text='a, \"b\"'", ('a, "b"', (4,), False)),
        ('sizes={} text="x=(y)" warn=false', ("x=(y)", (), False)),
        ('text=""', ("", None, False)),
    ],
)
def test_options_are_read_and_printed(options, values):
    (step,) = parse(f"say{{{options}}}")
    assert (step.text, step.sizes, step.warn) == values
    assert parse(format_pipeline([step])) == [step]


def test_nests_and_pipelines_print_as_they_parse():
    steps = list(expanded(parse(" builtin.module( func.func(scf.for(cse), say), any(dce), glow-to-llvm{cpu=haswell})")))
    text = format_pipeline(steps)
    assert text.startswith("builtin.module(func.func(scf.for(cse),say),any(dce),declare-interface{cpu=haswell},")
    assert parse(text) == steps


@pytest.mark.parametrize(
    ("text", "column", "message"),
    [
        ("cse,canonicalise", 5, "did you mean 'canonicalize'"),
        ("glow-to-llvm{opt-levl=0}", 14, "did you mean 'opt-level'"),
        ("glow-to-llvm{opt-level=7}", 14, "one of 0, 1, 2, 3"),
        ("glow-to-llvm{cpu}", 14, "takes a value"),
        ("say{sizes=1,x}", 5, "an integer"),
        ("func.func(cse", 14, "expected '\\)'"),
        ("cse,,dce", 5, "unexpected ','"),
        ("cse dce", 5, "unexpected 'dce'"),
        ("fnuc.func(cse)", 1, "did you mean 'func.func'"),
        ("func.func(bufferize)", 11, "cannot be nested"),
        ("func.func(scf.for(say))", 19, "cannot be nested"),
        ("func.func(" * 5000 + ")" * 5000, 10 * MAX_NESTING + 1, "nested more than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_pointed_at(text, column, message):
    with pytest.raises(PipelineError, match=f"column {column}: .*{message}") as caught:
        parse(text)
    assert str(caught.value).splitlines()[-1] == " " * (column - 1) + "^"


def test_edits_apply_wherever_their_pass_occurs():
    edits = PipelineEdits([("cse", "canonicalize")], [("cse", "dce,dce"), ("bufferize", "cse")], ["bufferize"])
    edited = edits.applied_to(parse("cse,bufferize,func.func(cse)"), all_passes())
    assert edited == parse("canonicalize,cse,dce,dce,cse,func.func(canonicalize,cse,dce,dce)")


def test_an_edit_must_name_a_pass_of_the_pipeline():
    with pytest.raises(PipelineError, match="no pass 'buferize'; did you mean 'bufferize'"):
        PipelineEdits(skipped=["buferize"]).applied_to(parse("glow-to-llvm"), all_passes())
