/* Parses decimal numbers with a point or a comma, and times with colons. */
#include "data/formats/decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_NUMBER = 400 };

static const char *after_sign(const char *text) { return text + (*text == '-' || *text == '+'); }

/* Appends a run of digits to `*number`, which is right for up to 19 of them, and returns their count. */
static size_t take_digits(const char **at, uint64_t *number)
{
    size_t count = 0;
    for (unsigned digit; (digit = (unsigned char)(*at)[count] - '0') <= 9; count++)
        *number = 10 * *number + digit;
    *at += count;
    return count;
}

bool kino_parse_decimal(const char *text, char point, double *value)
{
    static const double powers[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    const char *at = after_sign(text);
    uint64_t digits = 0, exponent = 0;
    const size_t whole = take_digits(&at, &digits);
    const char *point_at = *at == point ? at++ : NULL;
    const size_t decimals = take_digits(&at, &digits);
    const bool scaled = *at == 'e' || *at == 'E';
    if (scaled) {
        at = after_sign(at + 1);
        if (!take_digits(&at, &exponent))
            return false;
    }
    if (*at || whole + decimals == 0 || at - text > LONGEST_NUMBER)
        return false;
    /* Up to 15 digits and their power of ten are exact, so one division rounds correctly, far faster than strtod. */
    if (!scaled && whole + decimals < sizeof powers / sizeof *powers) {
        *value = (*text == '-' ? -1.0 : 1.0) * (double)digits / powers[decimals];
        return true;
    }
    char plain[LONGEST_NUMBER + 1];
    memcpy(plain, text, (size_t)(at - text) + 1);
    if (point_at)
        plain[point_at - text] = '.';
    *value = strtod(plain, NULL);
    return isfinite(*value);
}

bool kino_may_group_thousands(const char *text, char sign)
{
    const char *first = after_sign(text), *at = first;
    uint64_t unused = 0;
    const size_t whole = take_digits(&at, &unused);
    return whole >= 1 && whole <= 3 && *first != '0' && *at++ == sign && take_digits(&at, &unused) == 3 && !*at;
}

const char *kino_parse_clock(const char *text, double *seconds)
{
    enum { MOST_DIGITS = 9, MOST_DECIMALS = 30 };
    uint64_t whole = 0, unused = 0;
    const size_t leading = take_digits(&text, &whole);
    if (!leading || leading > MOST_DIGITS || *text != ':')
        return NULL;
    for (int fields = 1; fields < 3 && *text == ':'; fields++) {
        uint64_t sixtieths = 0;
        text++;
        const size_t digits = take_digits(&text, &sixtieths);
        if (!digits || digits > 2 || sixtieths >= 60)
            return NULL;
        whole = 60 * whole + sixtieths;
    }
    if (*text == '.' || *text == ',')
        text++;
    const char *fraction = text;
    const size_t decimals = take_digits(&text, &unused);
    char plain[64];
    snprintf(plain, sizeof plain, "%" PRIu64 ".%.*s", whole, decimals < MOST_DECIMALS ? (int)decimals : MOST_DECIMALS,
             fraction);
    return kino_parse_decimal(plain, '.', seconds) ? text : NULL;
}
