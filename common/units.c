#include "common/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "common/alloc.h"

static struct number_text scaled(double value, double step, const char *const *units)
{
    struct number_text out;
    size_t unit = 0;
    int decimals;

    while (fabs(value) >= step - 0.5 && units[unit + 1]) {
        value /= step;
        unit++;
    }
    decimals = fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    if (unit == 0 && value == floor(value))
        decimals = 0;
    snprintf(out.text, sizeof out.text, "%.*f%s", decimals, value, units[unit]);
    return out;
}

struct number_text format_bytes(double bytes)
{
    static const char *const units[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", NULL};

    return scaled(bytes, 1024, units);
}

struct number_text format_duration(double ns)
{
    static const char *const units[] = {" ns", " us", " ms", " s", NULL};
    double seconds = round(ns / 1e9), minutes = round(seconds / 60);
    struct number_text out;

    if (seconds < 120)
        return scaled(ns, 1000, units);
    if (minutes < 60)
        snprintf(out.text, sizeof out.text, "%.0f min %.0f s", floor(seconds / 60),
                 fmod(seconds, 60));
    else
        snprintf(out.text, sizeof out.text, "%.0f h %.0f min", floor(minutes / 60),
                 fmod(minutes, 60));
    return out;
}

struct number_text format_count(double count)
{
    static const char *const units[] = {"", " k", " M", " G", NULL};

    return scaled(count, 1000, units);
}

struct number_text spell_size(uint64_t bytes)
{
    static const char *const suffixes[] = {"", "k", "m", "g", "t", "p"};
    struct number_text out;
    size_t suffix = 0;

    while (bytes && bytes % 1024 == 0 && suffix + 1 < COUNT_OF(suffixes)) {
        bytes /= 1024;
        suffix++;
    }
    snprintf(out.text, sizeof out.text, "%" PRIu64 "%s", bytes, suffixes[suffix]);
    return out;
}

struct number_text spell_time(uint64_t ns)
{
    static const char *const suffixes[] = {"ns", "us", "ms", "s"};
    struct number_text out;
    size_t suffix = 0;

    while (ns && ns % 1000 == 0 && suffix + 1 < COUNT_OF(suffixes)) {
        ns /= 1000;
        suffix++;
    }
    snprintf(out.text, sizeof out.text, "%" PRIu64 "%s", ns, ns ? suffixes[suffix] : "");
    return out;
}

struct number_text decimal(int64_t number)
{
    struct number_text out;

    snprintf(out.text, sizeof out.text, "%lld", (long long)number);
    return out;
}
