import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from unicode_rbnf import RbnfEngine

from unabridged.quality.facts.comparing import changed_facts
from unabridged.quality.facts.pairing import Stated
from unabridged.text.languages import Language

NUMBER, UNIT, DATE = "number_changed", "unit_changed", "date_changed"


def changed(pair, source, translation):
    return changed_facts(source, translation, tuple(map(Language.parse, pair.split())))


@pytest.mark.parametrize(
    ("pair", "source", "translation", "flag"),
    [
        ("en de", "We paid ₩90,000 and $20.", "Wir zahlten 90.000 ₩ und 20.000.", NUMBER),
        ("en de", "The fee is $1,250.", "Die Gebühr beträgt $1,250.", NUMBER),
        ("en de", "Pay eighty-six euros.", "Zahlen Sie achtundzwanzig Euro.", NUMBER),
        ("en de", "Give 5 mg a day.", "Geben Sie 5.000 mg pro Tag.", NUMBER),
        ("en es", "Give 5 mg a day.", "Dé 5.000 mg al día.", NUMBER),
        ("en de", "Store it at -20 °C.", "Bei 20 °C lagern.", NUMBER),
        ("en de", "It cost 2 billion dollars.", "Es kostete 2 Billionen Dollar.", NUMBER),
        ("en es", "It cost 2 billion dollars.", "Costó 2 billones de dólares.", NUMBER),
        ("en de", "Take 2 tablets every 8 hours.", "8 Tabletten alle 2 Stunden nehmen.", NUMBER),
        ("en de", "Take one tablet.", "Nimm zwei Tabletten.", NUMBER),
        ("en de", "Take 2 tablets.", "Nimm Tabletten.", NUMBER),
        ("en de", "We saw six boats.", "Wir sahen sechzehn Boote.", NUMBER),
        ("en de", "5 apples and 5 pears", "5 Äpfel und 6 Birnen", NUMBER),
        ("zh en", "有120万人。", "There are 120 million people.", NUMBER),
        ("en ru", "We saw five boats.", "Мы видели семь лодок.", NUMBER),
        ("en th", "We saw twenty boats.", "เราเห็นเรือสามสิบลำ", NUMBER),
        ("en de", "The ticket costs £12.40.", "Die Karte kostet € 12,40.", UNIT),
        ("en de", "The wall is 20 feet high.", "Die Mauer ist 20 Meter hoch.", UNIT),
        ("en de", "It is 100 yards long.", "Es ist 100 Meter lang.", UNIT),
        ("en de", "The farm covers 40 acres.", "Der Hof umfasst 40 Hektar.", UNIT),
        ("en de", "Give 5 mg a day.", "Geben Sie 5 g pro Tag.", UNIT),
        ("en de", "The taxi cost $20.", "Das Taxi kostete 20.", UNIT),
        ("en de", "Wait two hours.", "Warte zwei Tage.", UNIT),
        ("en de", "Bake at 350 °F.", "Bei 350 °C backen.", UNIT),
        ("en ru", "It cost $5 million.", "Это стоило 5 млн евро.", UNIT),
        ("en zh", "It is 12 miles away.", "它在12公里之外。", UNIT),
        ("en th", "It costs 30 dollars.", "ราคา 30 บาท", UNIT),
        ("en de", "We met on Tue, Mar 5.", "Wir trafen uns am Donnerstag, 5. März.", DATE),
        ("en de", "It ends on 12/25/2027.", "Es endet am 12./25/2027.", DATE),
        ("en de", "It is the third door.", "Es ist die vierte Tür.", NUMBER),
        ("en de", "It ends on 03/04/2027.", "Es endet am 03.04.2027.", DATE),
        ("en de", "The gate opens at 12:15 AM.", "Das Tor öffnet um 12:15 Uhr.", DATE),
        ("en de", "We close at 7 pm.", "Wir schließen um 7 Uhr morgens.", DATE),
        ("en de", "We close at 7 pm.", "Wir schließen um 7 Uhr.", DATE),
        ("en es", "We open at 7 am.", "Abrimos a las 7 de la tarde.", DATE),
        ("en zh", "We close at 7 pm.", "我们早上7点关门。", DATE),
        ("en zh", "We met in March.", "我们在5月见过面。", DATE),
        ("en ru", "Come on Wednesday.", "Приходите в пятницу.", DATE),
        ("en de", "We met on Tue, Mar 5.", "Wir trafen uns am 5. März.", DATE),
        ("en de", "On Monday morning", "Am Dienstagmorgen", DATE),
        ("en de", "It is due on 1 May, a week on.", "Es ist am 3. Mai, eine Woche später.", DATE),
        ("en de", "It is -20 in 5 minutes.", "Es sind 20 in 5 Minuten.", NUMBER),
        ("en de", "It is 30 m (100 feet).", "Es sind 30 m (104 Fuß).", NUMBER),
        ("en de", "Pay by Friday.", "Zahlen Sie.", DATE),
    ],
)
def test_a_changed_fact_is_found(pair, source, translation, flag):
    assert flag in {found.flag for found in changed(pair, source, translation)}


@pytest.mark.parametrize(
    ("pair", "source", "translation"),
    [
        ("zh en", "有120万人。", "There are 1.2 million people."),
        ("en zh", "350,000 people", "35万人"),
        ("en zh", "15 people", "十五个人"),
        ("en ja", "120,025,000 yen", "1億2002万5000円"),
        ("en ko", "15,000 won", "1만 5천 원"),
        ("en ko", "375,000 won, or 35 million", "37만 5,000원 또는 3천5백만"),
        ("en ko", "It rose 20 percent.", "20퍼센트 올랐다."),
        ("en zh", "35 million people", "3千5百万人"),
        ("en ar", "It is 3.5 times more.", "إنه ٣٫٥ أضعاف."),
        ("en hi", "1,250,000 people", "12,50,000 लोग"),
        ("en hi", "1.25 million people", "12.5 लाख लोग"),
        ("en de", "The fee is $1,250.", "Die Gebühr beträgt 1.250 US-Dollar."),
        ("en fr", "1,250,000.5 km", "1 250 000,5 km"),
        ("en de", "Two hundred and five boats", "205 Boote"),
        ("en de", "2,315 boats", "zweitausenddreihundertfünfzehn Boote"),
        ("en fr", "97 boats", "quatre-vingt-dix-sept bateaux"),
        ("en es", "It cost $2bn.", "Costó 2 mil millones de dólares."),
        ("en de", "It cost £5m.", "Es kostete 5 Mio. Pfund."),
        ("en zh", "2 to 3 million people", "200万至300万人"),
        ("en de", "Half a million came.", "500.000 kamen."),
        ("en de", "a 15-year-old", "ein Fünfzehnjähriger"),
        ("en de", "The two men left.", "Beide Männer gingen."),
        ("en de", "The wall is 20 feet high.", "Die Mauer ist 6 Meter hoch."),
        ("en de", "It is 20 feet high.", "Es ist 20 Fuß (6,1 m) hoch."),
        ("en de", "Bake at 350 °F.", "Bei 175 °C backen."),
        ("en de", "Give 500 mg.", "Geben Sie 0,5 g."),
        ("en de", "He is 5 feet 6 inches tall.", "Er ist 1,68 m groß."),
        ("en de", "a 550 pound hog", "ein 250 Kilo schweres Schwein"),
        ("en es", "a decade later", "10 años después"),
        ("en es", "in the 19th century", "en el siglo XIX"),
        ("en hi", "20 million people", "20 मिलियन लोग"),
        ("en zh", "It rose 50%.", "上涨了百分之五十。"),
        ("en ro", "It took six months.", "A durat șase luni."),
        ("en th", "He can come first.", "เขาสามารถมาก่อน"),
        ("en fr", "Wait two weeks.", "Attendez quinze jours."),
        ("en de", "It weighs 5 pounds.", "Es wiegt 5 Pfund."),
        ("en de", "It is -20 °C.", "Es hat minus 20 Grad."),
        ("en zh", "It is -20 °C.", "气温是零下20度。"),
        ("en de", "Pages 10-20", "Seiten 10 bis 20"),
        ("en tr", "It rose 20%.", "%20 arttı."),
        ("en de", "They won 21-19.", "Sie gewannen 21:19."),
        ("en de", "It ends on 12/25/2027.", "Es endet am 25. Dezember 2027."),
        ("en de", "It ends on 03/04/2027.", "Es endet am 04.03.2027."),
        ("en-GB de", "It ends on 03/04/2027.", "Es endet am 03.04.2027."),
        ("en de", "Come on March 5, please.", "Komm bitte am 5.3. vorbei."),
        ("en ja", "On Tue, Mar 5, 2024", "2024年3月5日火曜日"),
        ("en th", "In 2018", "ในปี 2561"),
        ("en de", "In the 1980s", "In den 80ern"),
        ("en de", "The gate opens at 12:15 AM.", "Das Tor öffnet um 0:15 Uhr."),
        ("en de", "We close at 7 pm.", "Wir schließen um 7 Uhr abends."),
        ("en de", "Open from 5 to 7 pm.", "Von 17 bis 19 Uhr geöffnet."),
        ("en fr", "We close at 7:30 p.m.", "Nous fermons à 19h30."),
        ("en zh", "We close at 7:30 pm.", "我们晚上7点30分关门。"),
        ("en de", "You may march on.", "Sie dürfen weitergehen."),
        ("en de", "The Sunday Times wrote it.", "Die Sunday Times schrieb es."),
        ("en yo", "We saw 3 boats in 2018.", "A rí ọkọ̀ mẹ́ta ní 2018."),
    ],
)
def test_the_same_facts_raise_nothing(pair, source, translation):
    assert changed(pair, source, translation) == []
    back = " ".join(reversed(pair.split()))
    assert changed(back, translation, source) == []


def test_spans_hold_the_words_at_fault_on_both_sides():
    source, translation = "It is 20 feet high.", "Es ist so\u00adgar 20 Meter hoch."
    [found] = changed("en de", source, translation)
    assert source[slice(*found.source)] == "20 feet"
    assert translation[slice(*found.translation)] == "20 Meter"


def test_one_changed_number_is_found_among_thousands():
    numbers = [f"{number};" for number in range(1001, 4000)]
    source = " ".join(numbers)
    [found] = changed("en de", source, source.replace("2500;", "9500;"))
    assert source[slice(*found.source)] == "2500"


@pytest.mark.parametrize("code", ["en", "de", "es", "fr", "ru", "zh", "ja", "th", "tr", "hi"])
def test_a_number_in_words_is_read_back(code):
    engine, chance = RbnfEngine.for_language(code), random.Random(0)
    for number in [*(chance.randrange(2, 10**size) for size in [*range(2, 10)] * 5), 6100, 2510]:
        spelled = "".join(engine.iter_format_number(number, "spellout-numbering"))
        assert [fact.values[0] for fact in Stated.of(spelled, Language(code)).facts] == [number]


@given(st.lists(st.sampled_from([*"0159.,:/-$% 万十月mİ\u200b", "pm", "May", "two"])).map("".join))
def test_a_text_agrees_with_itself(text):
    for code in ("en", "zh"):
        assert changed(f"{code} {code}", text, text) == []
