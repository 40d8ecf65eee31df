"""Whatever table is made, varied or shrunk, its Python builds it, and reading that back gives the same table."""

import datetime as dt
from random import Random

import pytest

from probemark.inputs.recipes.recipe import case_of
from probemark.inputs.recipes.render import InputScope, render
from probemark.inputs.recipes.tables import Field, TableRecipe, file_text, table_node, table_of
from probemark.inputs.tables.making import TableMaker
from probemark.inputs.tables.samples import read_sample, table_in_file
from probemark.inputs.tables.shrinking import simpler_tables
from probemark.inputs.values.source_constants import SourceConstants
from probemark.worker.tables.reading import read_table

FIELDS = (
    Field("price in $0", "float"),
    Field("n", "int"),
    Field("it's", "text", known=("$a", "a,\n'b'", "ü")),
    Field("ok", "bool"),
    Field("at", "moment", zone="Europe/Berlin"),
    Field("wait", "duration", known=(dt.timedelta(seconds=90),)),
)


def variations(schema):
    maker = TableMaker(SourceConstants(), Random(1))
    for _ in range(6):
        maker.begin()
        table = maker.filled(schema)
        yield from (table, maker.varied(table), *list(maker.each_change(table))[::9], *list(simpler_tables(table))[::9])


def built(table):
    given, names = render(case_of(table_node(table)), InputScope("mod", frozenset())), {}
    exec(given.setup, names)
    return read_table(eval(given.call, names), str)


@pytest.mark.parametrize("kind", ["pandas.DataFrame", "polars.DataFrame", "polars.LazyFrame"])
def test_a_table_survives_being_built_and_sampled(kind):
    for table in variations(TableRecipe(kind, FIELDS)):
        content = built(table)
        assert (content.kind, content.rows) == (kind, table.rows)
        if table.rows:
            sample = table_of(read_sample(["table", content.as_view()]))
            assert [item.cells for item in sample.fields if not item.is_index] == [
                item.cells for item in table.fields if not item.is_index
            ]
            assert built(sample) == content


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.csv", ";"), ("a.json", ",")])
def test_a_file_survives_being_written_and_read(name, separator):
    for table in variations(TableRecipe("file", FIELDS[:3], name, separator)):
        if table.rows and len(table.fields) > 1:
            read = table_in_file(name, file_text(table))
            assert [item.cells for item in read.fields] == [item.cells for item in table.fields]
