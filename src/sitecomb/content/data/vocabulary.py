"""What data columns know of schema.org. Terms are in lower case."""

from sitecomb.content.habits import names

_BUSINESSES = names(
    """localbusiness store restaurant foodestablishment bakery cafeorcoffeeshop barorpub hotel
    lodgingbusiness dentist physician medicalbusiness medicalclinic pharmacy autodealer autorepair
    legalservice attorney financialservice professionalservice realestateagent travelagency
    homeandconstructionbusiness healthandbeautybusiness generalcontractor plumber electrician"""
)
_ARTICLES = names("article blogposting socialmediaposting discussionforumposting report")
_SUBTYPES = {
    "product": names("productgroup productmodel productcollection someproducts vehicle car"),
    "article": _ARTICLES,
    "creativework": _ARTICLES | names("book course howto movie recipe softwareapplication"),
    "event": names("festival hackathon courseinstance eventseries"),
    "localbusiness": _BUSINESSES,
    "organization": _BUSINESSES | names("corporation ngo onlinebusiness collegeoruniversity"),
    "softwareapplication": names("mobileapplication webapplication videogame"),
    "webpage": names("page"),
}

ELSEWHERE = names(
    "isrelatedto issimilarto isaccessoryorsparepartfor isconsumablefor predecessorof successorof"
)
"""Properties whose values are the subjects of other pages."""

STAND_INS = {
    "price": ("pricespecification.price", "lowprice", "minprice", "pricespecification.minprice"),
    "pricecurrency": ("pricespecification.pricecurrency",),
    "lowprice": ("price",),
    "highprice": ("price",),
    "gtin": ("gtin13", "gtin12", "gtin14", "gtin8"),
}
"""Where else pages put a property, the likeliest first."""

NAMING = ("@value", "value", "name", "url", "contenturl")
"""The properties that stand for a whole thing, as a brand's name does for the brand."""
URLS = names("url contenturl embedurl image logo photo sameas thumbnailurl mainentityofpage")
NOT_CHARGED = names("listprice strikethroughprice msrp srp regularprice invoiceprice")
NUMBERS = names(
    "ratingvalue bestrating worstrating latitude longitude value minvalue maxvalue amount"
)
INTEGERS = names("position numberofpages numberofitems numberofbedrooms copyrightyear")
BOOLEANS = names("isaccessibleforfree isfamilyfriendly valueaddedtaxincluded directapply")


def is_a(types: list[str], wanted: str) -> bool:
    """Most subtypes end in the name of their parent: NewsArticle, MusicEvent, AggregateOffer."""
    endings = (wanted, *_SUBTYPES.get(wanted, ()))
    return any(name.endswith(endings) for name in types)
