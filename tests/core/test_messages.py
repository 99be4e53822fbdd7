import pickle

import pytest

from sitecomb import FetchError
from sitecomb.core.messages import Front, Message, spell
from sitecomb.core.reasons import Reason

CAUSE = FetchError(Reason.TIMEOUT, Message("it took {:g} s", 2.0, hint=" ({timeout})"))
MESSAGE = Message("{} passes {max_pages}: {}", "/{a}", CAUSE, hint="; use {whole_site}")


@pytest.mark.parametrize(
    ("front", "expected"),
    [
        (Front.PYTHON, "/{a} passes `max_pages`: it took 2 s (`timeout`); use `whole_site`"),
        (Front.CLI, "/{a} passes --max-pages: it took 2 s (--timeout); use --whole-site"),
        (Front.MCP, "/{a} passes `max_pages`: it took 2 s"),
    ],
)
def test_each_front_spells_options_its_own_way_also_in_another_process(front, expected):
    error = pickle.loads(pickle.dumps(FetchError(Reason.TIMEOUT, MESSAGE)))
    assert spell(MESSAGE, front) == spell(error, front) == expected
    assert type(spell(error, front)) is str


def test_an_error_reads_as_for_python_and_has_a_plain_code():
    assert (str(CAUSE), repr(CAUSE.code)) == ("it took 2 s (`timeout`)", "'timeout'")
