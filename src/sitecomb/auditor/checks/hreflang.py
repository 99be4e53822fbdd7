"""Checks `hreflang` alternates: real language and region codes, and links in return."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence

from sitecomb.auditor.context import AuditContext
from sitecomb.auditor.findings import Fault, quoted
from sitecomb.core.messages import counted
from sitecomb.core.urls import Origin, origin_of
from sitecomb.sitemap import Alternate
from sitecomb.store.scratch.audit import audit_key

_MAX_QUOTED_ALTERNATES = 3
_CODE = re.compile(r"([a-z]+)(?:-([a-z]{4}))?(?:-([a-z]{2}|\d{3}))?")

# ISO 639-1, with the former codes of Hebrew, Indonesian and Yiddish, which are still understood.
_LANGUAGES = """
aa ab ae af ak am an ar as av ay az ba be bg bh bi bm bn bo br bs ca ce ch co cr cs cu cv cy da
de dv dz ee el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz
ia id ie ig ii ik in io is it iu iw ja ji jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb
lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne ng nl nn no nr nv ny oc oj om or
os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su sv sw ta te
tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu
"""
# Those of ISO 15924 in which these languages are written.
_SCRIPTS = """
adlm arab aran armn beng bopo brai cans cyrl cyrs deva dsrt ethi geok geor glag grek gujr guru
hanb hang hani hans hant hebr hira hrkt java jpan kana khmr knda kore laoo latf latg latn mlym
mong mymr nkoo orya osma shaw sinh sund syrc taml telu tfng tglg thaa thai tibt yiii
"""
# ISO 3166-1, with the unofficial code of Kosovo.
_REGIONS = """
ad ae af ag ai al am ao aq ar as at au aw ax az ba bb bd be bf bg bh bi bj bl bm bn bo bq br bs
bt bv bw by bz ca cc cd cf cg ch ci ck cl cm cn co cr cu cv cw cx cy cz de dj dk dm do dz ec ee
eg eh er es et fi fj fk fm fo fr ga gb gd ge gf gg gh gi gl gm gn gp gq gr gs gt gu gw gy hk hm
hn hr ht hu id ie il im in io iq ir is it je jm jo jp ke kg kh ki km kn kp kr kw ky kz la lb lc
li lk lr ls lt lu lv ly ma mc md me mf mg mh mk ml mm mn mo mp mq mr ms mt mu mv mw mx my mz na
nc ne nf ng ni nl no np nr nu nz om pa pe pf pg ph pk pl pm pn pr ps pt pw py qa re ro rs ru rw
sa sb sc sd se sg sh si sj sk sl sm sn so sr ss st sv sx sy sz tc td tf tg th tj tk tl tm tn to
tr tt tv tw tz ua ug um us uy uz va vc ve vg vi vn vu wf ws xk ye yt za zm zw
"""


def alternate_faults(url: str, alternates: Sequence[Alternate]) -> Iterator[Fault]:
    """Of one page's alternates, in a sitemap or in its HTML."""
    if fault := _language_fault(alternates):
        yield fault
    hrefs = [each.href or "" for each in alternates if each.hreflang]
    # One that is not valid has its own finding, and may have been meant for this page.
    may_omit = hrefs and url not in hrefs and all(each.valid for each in alternates)
    if may_omit and audit_key(url) not in map(audit_key, hrefs):
        yield Fault("no-self-alternate", f"{quoted(url)} is not among its own hreflang alternates")


def _language_fault(alternates: Sequence[Alternate]) -> Fault | None:
    hrefs: dict[tuple[str, str | None], str] = {}
    for alternate in alternates:
        code, href = alternate.hreflang, alternate.href
        if not code or not href or alternate.faults:
            continue
        if error := _language_error(code.lower()):
            return Fault("invalid-alternate", f"hreflang {quoted(code)} {error}", error)
        first = hrefs.setdefault((code.lower(), alternate.media), href)
        if first != href and audit_key(first) != audit_key(href):
            message = f"hreflang {quoted(code)} names both {quoted(first)} and {quoted(href)}"
            return Fault("invalid-alternate", message, "both")
    return None


@functools.lru_cache(1024)
def _language_error(code: str) -> str | None:
    """Google takes fewer codes than BCP 47 has: not `fil`, `eng` or `es-419`."""
    if code == "x-default":
        return None
    if not (parts := _CODE.fullmatch(code)):
        return "is not a language with an optional script and region, such as en-GB"
    language, script, region = parts.groups()
    if language not in _LANGUAGES.split():
        return "does not start with a language of ISO 639-1"
    if script and script not in _SCRIPTS.split():
        return "does not have a script of ISO 15924"
    if region and region not in _REGIONS.split():
        return "does not end in a region of ISO 3166-1"
    return None


def check_alternates(context: AuditContext, covered: set[Origin]) -> None:
    """An unlisted alternate is a fault only on `covered` hosts, whose sitemaps were all read."""
    unseen = 0
    for (url, sitemap), alternates in itertools.groupby(
        context.listings.one_way_alternates(), lambda a: a[:2]
    ):
        errors = []
        for _, _, language, href, is_listed in alternates:
            if is_listed or origin_of(href) in covered:
                error = (
                    "does not point back" if is_listed else "is in no sitemap, so cannot point back"
                )
                errors.append(f"the {quoted(language)} alternate {quoted(href)} {error}")
            else:
                unseen += 1
        if errors:
            more = errors[_MAX_QUOTED_ALTERNATES:] and [
                f"and {len(errors) - _MAX_QUOTED_ALTERNATES:,} more"
            ]
            message = "; ".join(errors[:_MAX_QUOTED_ALTERNATES] + more)
            context.findings.add("one-way-alternate", url, sitemap, message, "")
    context.findings.group_entries("one-way-alternate", context.entries, context.url)
    if unseen:
        context.note_unchecked(
            f"{counted(unseen, 'alternate')} on pages outside the sitemaps that were read"
        )
