"""The sample's words. Each list starts with its most frequent; `/` separates synonyms."""

from typing import NamedTuple


class Word(NamedTuple):
    en: str
    zh: str
    ug: str
    measure: str = ""  # the Chinese measure word of a noun that can be counted


class Kind(NamedTuple):
    """Nouns that take the same verbs and adjectives."""

    nouns: tuple[Word, ...]
    adjectives: tuple[Word, ...] = ()
    article: bool = True


class Verb(NamedTuple):
    word: Word  # the Uyghur is the past stem
    en_past: str
    ug_future_stem: str
    objects: tuple[Kind, ...] = ()
    needs: str = ""  # a role that must be filled
    allows: tuple[str, ...] = ("place", "companion")


def _words(table: str) -> tuple[Word, ...]:
    """Entries end with `;` and hold English, Chinese, Uyghur and any measure word."""
    entries = (entry.split() for entry in table.split(";")[:-1])
    return tuple(Word(*(field.replace("_", " ") for field in entry)) for entry in entries)


ME, US, _, _ = _PRONOUNS = _words("I 我 مەن; we 我们 بىز; he 他 ئۇ; they 他们 ئۇلار;")
PRONOUNS = Kind(_PRONOUNS, article=False)
NAMES = Kind(
    _words("Alim 阿里木 ئالىم; Aygul 阿依古丽 ئايگۈل; Erkin 艾尔肯 ئەركىن;"), article=False
)
PEOPLE = Kind(
    _words("""
        teacher 老师/教师 ئوقۇتقۇچى; student 学生 ئوقۇغۇچى; doctor 医生/大夫 دوختۇر;
        child 孩子/小孩 بالا; worker 工人 ئىشچى; farmer 农民 دېھقان; girl 女孩/姑娘 قىز;
        driver 司机 شوپۇر; guest 客人 مېھمان; cook/chef 厨师 ئاشپەز; writer 作家 يازغۇچى;
        neighbour 邻居 قوشنا; merchant 商人 سودىگەر; singer 歌手 ناخشىچى;
        reporter 记者 مۇخبىر; lawyer 律师 ئادۋوكات; painter 画家 رەسسام;
    """),
    _words("young 年轻 ياش; clever/smart 聪明 ئەقىللىق; famous 著名/有名 داڭلىق;"),
)
PLACES = Kind(
    _words("""
        school 学校 مەكتەپ; market 市场/集市 بازار; shop/store 商店 دۇكان; park 公园 باغچا;
        hospital 医院 دوختۇرخانا; library 图书馆 كۇتۇپخانا; restaurant 饭馆/餐厅 ئاشخانا;
        office 办公室 ئىشخانا; factory 工厂 زاۋۇت; station 车站 بېكەت; bank 银行 بانكا;
        hotel 宾馆/酒店 مېھمانخانا; museum 博物馆 مۇزېي; square 广场 مەيدان;
    """)
)
CITIES = Kind(
    _words("""
        Beijing 北京 بېيجىڭ; Urumqi 乌鲁木齐 ئۈرۈمچى; Kashgar 喀什 قەشقەر;
        Shanghai 上海 شاڭخەي; Turpan 吐鲁番 تۇرپان; Hotan 和田 خوتەن;
    """),
    article=False,
)
VEHICLES = Kind(
    _words("bus 公交车 ئاپتوبۇس; train 火车 پويىز; taxi 出租车 تاكسى; plane 飞机 ئايروپىلان;"),
    article=False,
)
TEXTS = Kind(
    _words("""
        book 书 كىتاب 本; letter 信 خەت 封; article 文章 ماقالە 篇; novel 小说 رومان 本;
        report 报告 دوكلات 份; poem 诗 شېئىر 首;
    """),
    _words("interesting 有趣 قىزىقارلىق; important 重要 مۇھىم;"),
)
FOODS = Kind(
    _words("""
        apple 苹果 ئالما 个; melon 甜瓜 قوغۇن 个; egg 鸡蛋 تۇخۇم 个; pear 梨 نەشپۈت 个;
        cake 蛋糕 تورت 块; watermelon 西瓜 تاۋۇز 个; pomegranate 石榴 ئانار 个;
        carrot 胡萝卜 سەۋزە 根; walnut 核桃 ياڭاق 个;
    """),
    _words("big/large 大 چوڭ; small 小 كىچىك;"),
)
DRINKS = Kind(
    _words("tea 茶 چاي; water 水 سۇ; milk 牛奶 سۈت; coffee 咖啡 قەھۋە; soup 汤 شورپا;"),
    _words("hot 热 ئىسسىق; cold 凉 سوغۇق;"),
)
_LOOKS = _words("""
    new 新 يېڭى; old 旧 كونا; beautiful/pretty 漂亮 چىرايلىق; red 红色 قىزىل;
    cheap 便宜 ئەرزان; white 白色 ئاق; black 黑色 قارا;
""")
GOODS = Kind(
    _words("""
        shirt 衬衫 كۆڭلەك 件; bag 包 سومكا 个; hat 帽子 قالپاق 顶; carpet 地毯 گىلەم 块;
        coat 外套 چاپان 件; bowl 碗 چىنە 个; plate 盘子 تەخسە 个;
    """),
    _LOOKS,
)
DEVICES = Kind(
    _words("""
        computer 电脑/计算机 كومپيۇتېر 台; phone 电话 تېلېفون 部; pen 钢笔 قەلەم 支;
        bicycle/bike 自行车 ۋېلىسىپىت 辆; clock 钟 سائەت 个; lamp 灯 چىراغ 盏;
    """),
    _LOOKS,
)
_WARES = (GOODS, FOODS, TEXTS, DEVICES)
KINDS = (NAMES, PEOPLE, PLACES, CITIES, VEHICLES, DRINKS, *_WARES)

THIS, ONE, *NUMBERS = _words("this 这 بۇ; a 一 بىر; two 两 ئىككى; three 三 ئۈچ; 5 5 5; 10 10 10;")

_ANY_TIME = "today 今天 بۈگۈن; in_the_morning 早上/上午 ئەتىگەندە; in_the_evening 晚上 كەچتە;"
PAST_TIMES = _words(
    f"yesterday 昨天 تۈنۈگۈن; {_ANY_TIME} last_week 上周 ئۆتكەن_ھەپتە; last_year 去年 بۇلتۇر;"
)
FUTURE_TIMES = _words(
    f"tomorrow 明天 ئەتە; {_ANY_TIME} next_week 下周 كېلەر_ھەپتە; next_year 明年 كېلەر_يىلى;"
)

_TRAVEL = ("companion", "vehicle")
VERBS = (
    Verb(Word("buy", "买/购买", "سېتىۋال"), "bought", "سېتىۋالى", _WARES),
    Verb(Word("go", "去", "بار"), "went", "بارى", needs="goal", allows=_TRAVEL),
    Verb(Word("eat", "吃", "يې"), "ate", "يەي", (FOODS,)),
    Verb(Word("read", "读/阅读", "ئوقۇ"), "read", "ئوقۇي", (TEXTS,)),
    Verb(Word("see", "看到/看见", "كۆر"), "saw", "كۆرى", (PEOPLE, *_WARES)),
    Verb(Word("drink", "喝", "ئىچ"), "drank", "ئىچى", (DRINKS,)),
    Verb(Word("send", "寄", "ئەۋەت"), "sent", "ئەۋەتى", _WARES, "recipient", ("origin",)),
    Verb(Word("sell", "卖", "سات"), "sold", "ساتى", _WARES),
    Verb(Word("return", "回来", "قايت"), "returned", "قايتى", needs="origin", allows=_TRAVEL),
    Verb(Word("write", "写", "ياز"), "wrote", "يازى", (TEXTS,)),
    Verb(Word("work", "工作", "ئىشلى"), "worked", "ئىشلەي", needs="place"),
    Verb(Word("find", "找到", "تاپ"), "found", "تاپى", (DEVICES, GOODS)),
    Verb(Word("wash", "洗", "يۇ"), "washed", "يۇيى", (GOODS, FOODS)),
    Verb(Word("bring", "带来", "ئەكەل"), "brought", "ئەكېلى", _WARES, "recipient", ("origin",)),
    Verb(Word("choose", "选/挑选", "تاللى"), "chose", "تاللاي", _WARES),
    Verb(Word("repair", "修/修理", "رېمونت قىل"), "repaired", "رېمونت قىلى", (DEVICES,)),
    Verb(Word("praise", "表扬/称赞", "ماختى"), "praised", "ماختاي", (PEOPLE,)),
    Verb(Word("rest", "休息", "دەم ئال"), "rested", "دەم ئالى", needs="place"),
    Verb(Word("translate", "翻译", "تەرجىمە قىل"), "translated", "تەرجىمە قىلى", (TEXTS,)),
    Verb(Word("use", "用/使用", "ئىشلەت"), "used", "ئىشلىتى", (DEVICES,)),
    Verb(Word("cut", "切", "كەس"), "cut", "كېسى", (FOODS,)),
    Verb(Word("check", "检查", "تەكشۈر"), "checked", "تەكشۈرى", (DEVICES, TEXTS)),
)
