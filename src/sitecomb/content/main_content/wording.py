"""The words that a block opens with, and those that mark boilerplate in many languages.

The labelled pages teach the weight of English words, but have few sites in most other languages.
Words that do the same job share a cue, so what one language teaches holds for the rest.
"""

import re

Terms = tuple[str, ...]

# `^` marks the first word of a block, and `_` joins its first two. In Chinese, Japanese and
# Korean, the first two characters stand for the first word.
_CUES = {
    "pointer": """
        ^related ^read_more ^read_also ^read_next ^also_read ^see_also ^more_on ^more_from
        ^most_read ^most_popular ^recommended ^you_may ^you_might ^trending ^previous ^next_post
        ^next_article ^tags ^topics ^watch ^continue_reading ^click_here ^latest_news ^back_to
        ^lesen_sie ^lies_auch ^auch_interessant ^auch_lesen ^mehr_zum ^mehr_zu ^mehr_dazu ^mehr_aus
        ^zum_thema ^weiterlesen ^ähnliche ^verwandte ^weitere_artikel ^weitere_beiträge ^lesetipp
        ^meistgelesen ^das_könnte ^siehe_auch ^passend ^schlagwörter ^schlagworte ^themen
        ^kategorie ^kategorien ^vorheriger ^nächster ^zurück
        ^читайте ^читать ^смотрите ^подробнее ^по_теме ^еще_по ^ещё_по ^материалы_по ^новости_по
        ^другие_новости ^новости_партнеров ^новости_сми ^похожие ^популярное ^рекомендуем ^теги
        ^метки ^темы ^сюжет ^рубрика ^самое_читаемое ^последние_новости ^все_новости ^дивіться
        ^lire_aussi ^à_lire ^a_lire ^voir_aussi ^lee_también ^lea_también ^leer_más
        ^te_puede ^le_puede ^relacionadas ^noticias_relacionadas ^etiquetas ^leia ^veja_também
        ^saiba_mais ^leggi ^potrebbe_interessarti ^lees_ook ^lees_meer ^läs_mer ^läs_också
        ^les_også ^læs_også ^lue_myös ^czytaj ^zobacz ^přečtěte ^čtěte ^ilgili ^baca ^simak
        ^xem_thêm ^اقرأ ^إقرأ ^طالع ^شاهد ^بیشتر_بخوانید ^यह_भी ^ये_भी
        ^相关 ^相關 ^推荐 ^推薦 ^延伸 ^热门 ^更多 ^上一 ^下一 ^点击 ^返回 ^标签
        ^関連 ^あわ ^관련 ^인기
        """,
    "appeal": """
        newsletter newsletters subscribe subscription ^sign_up ^sign_in ^log_in ^follow ^share
        ^donate ^support_us ^join_our ^download_the ^leave_a ^advertisement ^sponsored
        facebook twitter whatsapp telegram instagram pinterest linkedin
        abonnieren abonniere abo ^teilen ^folgen_sie ^folge_uns ^unterstützen ^unterstütze ^spenden
        anmelden registrieren ^anzeige ^werbung ^drucken ^gefällt ^schreibe_einen ^hinterlasse
        подписывайтесь подпишитесь подписаться подписывайся подпишись рассылку ^поделиться
        ^поделитесь ^следите ^реклама ^нашли_ошибку ^заметили вконтакте дзен телеграм
        авторизуйтесь зарегистрируйтесь підписуйтесь ^поділитися
        abonnez inscrivez ^partager ^suivez ^publicité suscríbete suscribete ^compartir ^síguenos
        ^publicidad assine ^compartilhe ^publicidade iscriviti abbonati ^condividi ^pubblicità
        abonneer ^advertentie prenumerera ^annons ^annonse subskrybuj ^udostępnij ^reklama ^paylaş
        ^bagikan ^ikuti اشترك ^تابعوا ^تابعونا ^شارك ^إعلان
        ^分享 ^关注 ^订阅 ^扫码 ^扫一 ^下载 ^登录 ^广告 ^広告 ^シェ ^구독 ^공유 ^광고
        """,
    "credit": """
        ^photo ^photos ^photograph ^image ^picture ^credit ^source ^illustration ^file_photo getty
        shutterstock unsplash pixabay ^written_by ^posted ^published ^updated ^last_updated ^author
        ^reporting_by ^about_the
        ^foto ^fotos ^bild ^bilder ^bildquelle ^titelbild ^beitragsbild ^symbolbild ^quelle imago
        ^autor ^autorin ^veröffentlicht ^aktualisiert ^geschrieben ^über_den ^stand
        ^фото ^фотография ^иллюстрация ^видео ^источник ^автор ^авторы ^текст ^опубликовано
        ^обновлено ^редактор ^джерело
        ^crédit ^publié ^fuente ^imagen ^publicado ^actualizado ^fonte ^imagem ^bron ^källa ^fot
        ^źródło ^zdroj ^kaynak ^sumber ^editor ^penulis ^ảnh ^المصدر ^صورة ^تصوير ^منبع
        ^来源 ^來源 ^责任 ^責任 ^责编 ^编辑 ^作者 ^图片 ^图源 ^原标 ^审核 ^校对
        ^写真 ^画像 ^사진 ^입력 ^수정
        """,
    "notice": """
        copyright cookies ^all_rights ^disclaimer ^disclosure ^the_views ^this_article ^this_story
        ^this_post ^this_site ^this_website affiliate ^contact ^email ^phone ^tel ^fax javascript
        ^alle_rechte ^dieser_artikel ^dieser_beitrag ^dieser_text ^diese_website ^kontakt ^telefon
        ^pressekontakt ^impressum datenschutz datenschutzerklärung ^haftungsausschluss ^e_mail
        ^все_права ^при_использовании ^использование_материалов ^перепечатка ^копирование
        ^сетевое_издание ^свидетельство ^учредитель ^главный_редактор ^телефон ^контакты ^мнение
        ^tous_droits ^cet_article ^todos_los ^todos_os ^contacto ^riproduzione ^tutti_i ^wszelkie
        ^جميع_الحقوق ^版权 ^版權 ^免责 ^声明 ^本文 ^未经 ^转载 ^联系 ^特别 ^無断 ^저작 ^무단 ^제보
        """,
}
CUE_COUNT = len(_CUES)
POINTER = list(_CUES).index("pointer")
CUE_OF = {term: at for at, terms in enumerate(_CUES.values()) for term in terms.split()}
CUE_TERMS = frozenset(CUE_OF)

_OPENING = 64
_UNSPACED = re.compile("[\u3041-\u30fa\u4e00-\u9fff\uac00-\ud7af]{2}")
_WORD = re.compile(r"[^\s!-#&-/:-?\[-`{-~\xa0-\xbf\u2010-\u27bf\u3000-\u303f\uff01-\uff20]+")
_TO_TERM_CHARACTERS = bytes(
    ord(c.lower() if c.isalpha() else "0" if c.isdigit() else c if c in "$%@" else " ")
    for c in map(chr, range(128))
) + bytes(range(128, 256))


def opening_words(text: str) -> Terms:
    """The first few words, with every digit as 0, and the first one and two as `^word_word`."""
    opening = text[:_OPENING]
    if opening.isascii():
        words = opening.encode().translate(_TO_TERM_CHARACTERS).decode().split()
    else:
        words = _WORD.findall(opening.lower().encode().translate(_TO_TERM_CHARACTERS).decode())
        if words and (start := _UNSPACED.match(words[0])):
            return (f"^{start[0]}", *words)
    if len(words) > 1:
        return (f"^{words[0]}", f"^{words[0]}_{words[1]}", *words)
    return (f"^{words[0]}", *words) if words else ()


def has_cue(text: str) -> bool:
    return not CUE_TERMS.isdisjoint(opening_words(text))
