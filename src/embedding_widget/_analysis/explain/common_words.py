"""Know the words that carry grammar and no topic, in the languages that some texts are written in."""

from collections.abc import Mapping
from functools import cache

# scikit-learn's stop list has these, though they can be what a text is about.
_TOPICS = """amount back bill bottom call computer cry describe detail empty fill fire front full interest mill move
    name part serious side sincere system thick thin top"""
_FILLERS = """did does doing got hello hi i'd i'll i'm i've im it's just know let's like need tell thank thanks that's
    there's thing things want what's where's who's how's you're you've"""
_ENGLISH_NEGATIONS = """not no never cannot without aren't can't couldn't didn't doesn't don't hadn't hasn't haven't
    isn't shouldn't wasn't weren't won't wouldn't cant didnt doesnt dont hasnt havent isnt wasnt wont"""
# These stand before a word and reverse it, so a phrase must not lose them.
NEGATIONS = frozenset(
    f"""{_ENGLISH_NEGATIONS} nicht kein keine keinen ohne pas sans sin non senza não sem niet geen inte nie не нет без
    لا لم لن ليس नहीं 不 没 没有 未 无 无法 안 못 ไม่ không tidak δεν לא""".split()
)
# These can finish a phrase, as in "top up" and "geht nicht".
ENDINGS = frozenset(["up", "down", "out", "off", "nicht", "niet", "inte", "pas", "değil", "नहीं", "ない", "ません"])

# Each has its articles, pronouns, prepositions, conjunctions and auxiliary verbs. Single letters need no listing.
_LANGUAGES = {
    "Arabic": """في من على إلى الى عن مع هل ما ماذا كم كيف متى أين هو هي أنا انا أن ان إن هذا هذه ذلك تلك التي الذي كان
        يكون سيكون ستكون لي لدي كل أو او ثم قد عند هناك أي يجب يمكن أريد فضلك بعد قبل حتى""",
    "Chinese": """的 了 是 在 我 你 他 她 它 们 我们 你们 他们 我的 这 那 这个 那个 吗 呢 吧 啊 和 与 或 也 都 就 还 很
        把 被 给 为 对 从 到 有 要 会 能 可以 请 个 一 一个 一下 什么 怎么 如何 多少 哪 着 过 得 地 想 将""",
    "Dutch": """de het een en van ik je jij hij zij ze wij we mijn me mij uw is zijn was ben heb heeft hebben wordt
        worden kan kun wil moet dat die dit deze wat hoe waar waarom te in op aan met voor naar om bij uit er of maar
        als ook nog""",
    "French": """le la les un une des du de et ou je tu il elle on nous vous ils elles me moi te se mon ma mes ton ta
        son sa ses votre vos ce cet cette ces est sont suis ai as ont été être avoir peux peut veux que qui quoi quel
        quelle comment pourquoi où en au aux dans sur pour par avec ne si mais plus très j'ai c'est n'est qu'il""",
    "German": """der die das den dem des ein eine einen einem einer eines und oder aber ich du er sie es wir ihr mich
        mir dich dir sich uns mein meine meinen meinem meiner ist sind bin sein war wird werden wurde habe hat haben
        kann kannst können muss soll will möchte wie was wo wann warum welche welcher dass ob wenn in im an am auf aus
        bei mit nach von vom zu zum zur für um über diese dieser diesen diesem dieses alle auch noch so bitte gibt
        etwas""",
    "Hindi": """का की के को में से पर ने और या है हैं था थी थे हो हूँ हूं मैं मुझे मेरा मेरी मेरे आप हम यह वह ये इस उस
        एक क्या कैसे क्यों कब कि जो भी तो लिए कर करें रहा रही गया कृपया""",
    "Indonesian": """yang dan di ke dari untuk dengan pada ini itu saya aku anda kami kita dia ada adalah akan sudah
        bisa apa apakah bagaimana atau juga tolong""",
    "Italian": """il lo la gli le un uno una di del della dei delle da dal in nel nella con su sul per al alla ed io tu
        lui lei noi mi ti si ci mio mia miei mie sono ho ha hanno essere posso può che chi cosa come dove perché quale
        questo questa ma se più anche""",
    "Japanese": """の に は を た が で て と し れ さ も な か だ い る す ま ん う ね よ へ や お っ ら り く から
        まで です ます ですか ますか した して する いる ある この その これ それ ください 私""",
    "Korean": "그 이 저 그리고 하지만 나는 내 제 저는 내가 제가 우리 것 수 좀 있는 있다 있어요 있습니다 어떻게 왜 및",
    "Polish": """na do od po za ze się to ten ta te jest są był być mam ma mogę może ja mnie mi mój moja moje że czy
        jak co gdzie dlaczego ale lub dla przez tak już proszę""",
    "Portuguese": """os as um uma de do da dos das em no na nos nas por para com ao eu você ele ela me se meu minha meus
        seu sua são foi está estou ser ter tem tenho posso que qual como onde quando este esta isso ou mas mais""",
    "Russian": """на по за из от до для со об при ты он она оно мы вы они мне меня мой моя мою мои моей его её их вас
        это этот эта то что как где когда почему какой ли же бы но или если был была было будет есть могу можно уже
        так все пожалуйста""",
    "Spanish": """el la los las un una unos de del al en con por para yo tú él ella me te se le lo mi mis tu su sus es
        son está estoy ser fue ha he hay tengo puedo quiero que qué cómo como cuál dónde cuando este esta esto pero si
        más muy""",
    "Swedish": """och att det den en ett är var har kan ska vill jag du han hon vi de mig min mitt mina på av för med
        till om som vad hur varför men eller""",
    "Thai": "ที่ และ ของ ใน เป็น มี ได้ ให้ จะ ว่า กับ นี้ ก็ แต่ หรือ ฉัน ผม คุณ ครับ ค่ะ ไหม อะไร",
    "Turkish": "ve bir bu şu da de mi mı mu mü ile için ben sen biz bana beni benim ne nasıl neden ama veya çok var",
}
# A language is there if this many of its common words are, and make up this share of all words.
_FEWEST_SIGNS, _LEAST_SHARE = 4, 0.01


@cache
def _english() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset(ENGLISH_STOP_WORDS.difference(_TOPICS.split()).union(_FILLERS.split(), _ENGLISH_NEGATIONS.split()))


def common_words(counts: Mapping[str, int]) -> set[str]:
    """Return the common words of English, and of each language that shows in these counts of words.

    So "war" and "die" stay topics in English. A word is a sign of only one language, the one that explains most.
    """
    found, lists = set(_english()), [set(words.split()) for words in _LANGUAGES.values()]
    least = _LEAST_SHARE * sum(counts.values())
    while True:
        signs = [[counts[word] for word in words - found if word in counts] for words in lists]
        # One frequent word, such as a name, proves nothing.
        evidence = [sum(sorted(each)[:-1]) if len(each) >= _FEWEST_SIGNS else 0 for each in signs]
        if max(evidence) <= least:
            return found | NEGATIONS
        found |= lists[evidence.index(max(evidence))]
