"""Column types that hold the same values, in the same order, on both databases."""

import sqlalchemy as sa

# PostgreSQL refuses a NUL in text, so there it is spelt with a character that Unicode keeps for
# such inner uses.
_ESCAPE = "\uffff"


class _PostgresText(sa.TypeDecorator[str]):
    impl = sa.Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: sa.Dialect) -> str | None:
        return value and value.replace(_ESCAPE, _ESCAPE + "!").replace("\0", _ESCAPE + ".")

    def process_result_value(self, value: str | None, dialect: sa.Dialect) -> str | None:
        if not value or _ESCAPE not in value:
            return value
        return value.replace(_ESCAPE + ".", "\0").replace(_ESCAPE + "!", _ESCAPE)


Text = sa.Text().with_variant(_PostgresText(collation="C"), "postgresql")
# SQLite's INTEGER has 64 bits already, and only by that name does it number its own rows.
Integer = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
