"""What the methods of pandas and polars say about the tables and the columns that they are used on."""

import re

from probemark.inputs.recipes.tables import CellKind


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


POLARS_METHODS = _words("with_columns group_by group_by_dynamic drop_nulls fill_null lazy with_row_index join_asof")
# Nothing but a table has these.
FRAME_ATTRIBUTES = POLARS_METHODS | _words(
    "groupby merge assign loc iloc dropna fillna drop_duplicates duplicated sort_values sort_index reset_index "
    "set_index pivot pivot_table melt itertuples iterrows resample to_csv to_parquet write_csv write_parquet "
    "nlargest nsmallest select_dtypes dtypes explode pipe"
)
# A table has these too, but so has much else.
LIKELY_ATTRIBUTES = _words("columns filter select sort join unique rename query drop")
SERIES_ATTRIBUTES = _words(
    "dt str cat rolling ewm expanding shift diff pct_change value_counts isna notna isin between ffill bfill "
    "interpolate cummax cummin rank quantile median idxmax idxmin nunique"
)
ARRAY_ATTRIBUTES = _words("ndim reshape ravel flatten dtype T argmax argmin argsort dot")
READERS = _words("read_csv read_table read_json read_ndjson scan_csv scan_ndjson")
JOINS = _words("merge join merge_asof join_asof merge_ordered")
# Their plain arguments name columns.
KEYED = _words("groupby group_by over partition_by drop_duplicates duplicated set_index unique value_counts")
NAMING = KEYED | _words("sort_values sort select drop drop_nulls explode pop get get_column nlargest nsmallest")
KEY_KEYWORDS = _words("on by subset index id_vars partition_by left_on right_on left_by right_by")
COLUMN_KEYWORDS = KEY_KEYWORDS | _words(
    "columns values value_vars column order_by index_column usecols parse_dates key"
)
# Their keywords name new columns.
CREATING = _words("assign agg aggregate with_columns select")
NAME_KEYWORDS = _words("name var_name value_name")
COLUMN_FUNCTIONS = _words("col sum mean min max median std first last n_unique")  # Of polars.
NUMERIC = _words(
    "sum mean median std var cumsum cumprod cum_sum prod abs round clip quantile pct_change rolling rolling_mean "
    "rolling_sum ewm interpolate mul div add sub truediv pow corr log log1p sqrt exp cut qcut nlargest nsmallest"
)
COMPARING = _words("eq ne lt le gt ge isin is_in between is_between fillna fill_null clip where mask map replace")
TEXT_TESTS = _words(
    "contains startswith endswith starts_with ends_with split replace replace_all strip fullmatch match"
)
# Their result has the kind of what they are called on.
KEEPING = _words(
    "copy fillna fill_null dropna ffill bfill shift where mask clip sort_values sort min max first last to_numpy "
    "values tolist to_list iloc loc over filter unique round abs"
)
PARSING = _words("to_datetime strptime to_date")
KINDS_BY_NAME: tuple[tuple[re.Pattern[str], CellKind], ...] = (
    (re.compile(r"(^|_)(date|time|timestamp|datetime|ts|day)$|_(at|on)$|^date_"), "moment"),
    (re.compile(r"^(is|has|was)_|^(active|enabled|valid|paid|cancell?ed|returned)$"), "bool"),
    (re.compile(r"(^|_)(id|count|qty|quantity|year|month|week|hour|age|rank|units|n|num|seats)$|^(n|num)_"), "int"),
    (
        re.compile(
            r"(^|_)(name|type|kind|status|state|category|group|label|code|city|country|region|email|title|text|sku"
            r"|currency|channel|customer|user|product|key|tag|note|comment|description|gender|sex|class|segment)$"
        ),
        "text",
    ),
)
