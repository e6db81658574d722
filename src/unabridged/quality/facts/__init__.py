"""The facts that two texts state, compared by value: numbers, units, currencies, dates and times.

`reading` finds them in one text, and `comparing` pairs them. How a language writes them comes from
the Unicode CLDR, through Babel and unicode-rbnf. None of it needs a model.
"""
