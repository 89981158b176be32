// What fills a position of a round's table: a column, above its flags. See tag_sources in base.py.
#pragma once

enum SourceTag : unsigned { SHADOW = 1, FLAG_BITS = 1 };
