import pytest

from sitecomb import extract
from sitecomb.content.noise import without_noise


def compared(html):
    return without_noise(extract(html, "https://e.com/", main_content=False).content)


def link(url):
    return compared(f'<p>See <a href="{url}">this</a> and <img alt=that src="{url}">.</p>')


@pytest.mark.parametrize(
    "url",
    [
        "/cart?add=1&_wpnonce={}",
        "/a;jsessionid={}?page=2",
        "/(S({}))/a.aspx",
        "/a?PHPSESSID={}#top",
        "/topic.php?t=5&sid={}",
        "/out?csrf_token={}",
        "/a.jpg?X-Amz-Date={0}&X-Amz-Signature={0}",
        "/a.jpg?Expires={1}&Signature={0}&Key-Pair-Id=K",
        "/blob?sv=2022&se={1}&sig={0}",
        "/file?token={0}&expires={1}",
        "/a.png?v={}",
        "/a_(1).png?{1}",
        "/chart?_={1}",
        "/chart?t={1}000",
    ],
)
def test_tokens_in_links_are_no_change(url):
    one, other = url.format("3fa9" * 8, 1790000001), url.format("77c0" * 8, 1790000950)
    assert link(one) == link(other)


@pytest.mark.parametrize(
    "url",
    [
        "/item?id={}",
        "/topic.php?t={}&sid=3fa93fa93fa93fa93fa9",
        "/watch?v=dQw4w9WgXc{}",
        "/talk?session_id={}",
        "/voir?annonce={}",
        "/list?pageToken=abcdefgh{}",
        "/badge.svg?label={}",
        "/photo-{}.jpg?v=1",
        "/a#part-{}",
    ],
)
def test_a_link_to_another_page_is_a_change(url):
    assert link(url.format(17)) != link(url.format(18))


def test_a_cloudflare_mail_link_changes_only_with_its_address():
    def mail(address, key):
        encoded = bytes([key, *(byte ^ key for byte in address)])
        return link(f"/cdn-cgi/l/email-protection#{encoded.hex()}")

    assert mail(b"tea@e.com", 7) == mail(b"tea@e.com", 201) != mail(b"pot@e.com", 7)


@pytest.mark.parametrize(
    "text",
    [
        *("Viewed {} times", "Views: 1,2{}", "<b>{}</b> views", "1.{}K views · 2 comments"),
        *("This article has been read {} times.", "Views</p><p>{}", "By Ann, 3 May 2024, {} views"),
        *("{} Aufrufe", "{} mal gelesen", "Vu {} fois", "{} visitas", "Просмотров: {}"),
        *("阅读 {}", "{}回視聴", "조회수 {}회", "You are visitor number {}."),
        *("{} minutes ago", "Posted {} hours ago by Ann.", "Ann Lee · {}h ago", "{} years ago"),
        *("This page was last updated {} minutes ago.", "Last updated: {} seconds ago"),
        *("vor {} Minuten", "Publié il y a {} heures", "hace {} días", "há {} horas", "{} ore fa"),
        *("{} uur geleden", "{} минут назад", "{} saat önce", "{}分钟前", "{}時間前", "{}분 전"),
        *("för {} timmar sedan", "منذ {} دقيقة", "{} menit yang lalu", "{} minut temu"),
        *("Page generated in 0.0{0} seconds with {0} queries.", "Rendered in {} ms"),
        *("Seite generiert in 0,{} Sekunden", "Generated on 2026-05-01 10:00:{}"),
        *("All times are GMT. The time now is 10:{} PM.", "About 9 results (0.{} seconds)"),
    ],
)
def test_a_label_that_differs_on_each_load_is_no_change(text):
    assert compared(f"<p>{text.format(17)}</p>") == compared(f"<p>{text.format(18)}</p>")


def test_an_age_may_change_its_unit():
    ages = ["just now", "a minute ago", "59 minutes ago", "1 hour ago", "2 days ago", "1 month ago"]
    assert len({compared(f"<p>Posted {age} by Ann</p>") for age in ages}) == 1


@pytest.mark.parametrize(
    "text",
    [
        *("Founded {} years ago", "The shop was founded {} years ago.", "Vor {} Jahren gegründet"),
        *("Published {} years ago, it still sells.", "The road closed {} hours ago, police said."),
        *("The film had {} views in its first hour.", "Rooms with {} views of the sea"),
        *("Up to {} views", "{},000 page views", "Only {} left in stock", "Price: ${}.00"),
        *("Now free for {} days", "Served daily from {}:30", "Served in {} seconds"),
        *("Updated on {} May 2026", "Visitors: {} €", "Lectures: {}", "Stir it {} times."),
        *("Posted 3 hours ago · ${}", "12 views | {} in stock", "<pre>up {} hours ago</pre>"),
        *("Call <code>/a?nonce={}</code>", "公司成立于{}年前。", "Read {} pages a day"),
    ],
)
def test_an_edited_figure_is_a_change(text):
    assert compared(f"<div>{text.format(17)}</div>") != compared(f"<div>{text.format(18)}</div>")
