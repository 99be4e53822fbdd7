"""Which worker of a cluster may ask each host. The database's clock is the only one that counts."""

from collections.abc import Mapping

import sqlalchemy as sa

from sitecomb.store.database import Store, retrying
from sitecomb.store.schema import leases

_NOW = sa.cast(sa.extract("epoch", sa.func.clock_timestamp()), sa.Double)
_END = _NOW + sa.bindparam("seconds", type_=sa.Double)


@retrying
def claim(store: Store, holder: str, hosts: Mapping[str, float]) -> dict[str, bool]:
    """Take or renew each host for its number of seconds, or else ask its holder for a turn.

    Gives the hosts that were got, each with whether another worker is waiting for it.
    """
    insert = store.insert(leases).values(
        host=sa.bindparam("name"), holder=holder, ends_at=_END, wanted=False
    )
    is_ours, is_free = leases.c.holder == holder, leases.c.ends_at < _NOW
    values = {
        "holder": sa.case((is_free, holder), else_=leases.c.holder),
        "ends_at": sa.case((is_ours | is_free, insert.excluded.ends_at), else_=leases.c.ends_at),
        "wanted": sa.case((is_ours, leases.c.wanted), else_=~is_free),
    }
    got = sa.select(leases.c.host, leases.c.wanted).where(is_ours, leases.c.host.in_(hosts))
    with store.writing() as connection:
        connection.execute(
            insert.on_conflict_do_update(index_elements=[leases.c.host], set_=values), _rows(hosts)
        )
        return {host: wanted for host, wanted in connection.execute(got)}  # noqa: C416


@retrying
def release(store: Store, holder: str, hosts: Mapping[str, float]) -> None:
    """Give up each host, which is free once its number of seconds has passed."""
    ours = leases.update().where(leases.c.host == sa.bindparam("name"), leases.c.holder == holder)
    with store.writing() as connection:
        connection.execute(ours.values(holder=None, ends_at=_END), _rows(hosts))


def _rows(hosts: Mapping[str, float]) -> list[dict[str, object]]:
    # In one order everywhere, or two workers could deadlock.
    return [{"name": host, "seconds": hosts[host]} for host in sorted(hosts)]
