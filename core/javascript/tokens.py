"""The tokens within which brackets and commas mean nothing, for text that cannot be parsed yet."""

STRING = r""" "(?:[^"\\\n]++|\\(?s:.))*+" | '(?:[^'\\\n]++|\\(?s:.))*+' """
TEMPLATE = r"`(?:[^`\\]++|\\(?s:.))*+`"
COMMENT = r"//.*+ | /\*(?s:.*?)\*/"
REGEX = r"/(?![/*])(?:[^/\\\[\n]++|\\.|\[(?:[^\]\\\n]++|\\.)*+\])++/"
