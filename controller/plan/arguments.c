#include "controller/plan/arguments.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "common/clock.h"
#include "proto/bounds.h"
#include "proto/program.h"
#include "proto/wire.h"

/* The length of the {NAME} that the text starts with, or 0. */
static size_t placeholder_length(const char *text)
{
    size_t length = 1;

    if (text[0] != '{' || !(isalpha((unsigned char)text[1]) || text[1] == '_'))
        return 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '-')
        length++;
    return text[length] == '}' ? length + 1 : 0;
}

const char *arguments_find_brace(const char *text, char brace)
{
    while (*text && (*text != brace || placeholder_length(text)))
        text += text[0] == '\\' && text[1] ? 2 : MAX(placeholder_length(text), 1);
    return *text ? text : NULL;
}

struct splitter {
    const char *at;
    const struct substitutes *substitutes;
    struct arena *arena;
    struct text word;
    char quote;
    bool was_quoted;
};

static int take_escape(struct splitter *own, struct error *err)
{
    const char *at = own->at;
    bool is_hex = at[1] == 'x' && isxdigit((unsigned char)at[2]) && isxdigit((unsigned char)at[3]);
    char byte = (char)(is_hex ? strtol((char[]){at[2], at[3], '\0'}, NULL, 16) : at[1]);

    if (!byte)
        return fail(err, "a backslash ends it, or gives a NUL; write \\\\ for a backslash");
    text_append(&own->word, &byte, 1);
    own->at += is_hex ? 4 : 2;
    return 0;
}

static void take_parameter(struct splitter *own)
{
    const struct substitutes *with = own->substitutes;
    size_t length = placeholder_length(own->at);
    const char *option =
        arena_printf(own->arena, PARAM_PREFIX "%.*s", (int)length - 2, own->at + 1);
    const char *text = with->param ? with->param(with->context, option) : NULL;

    if (text && strcmp(text, EMPTY_PARAM) != 0)
        text_printf(&own->word, "%s", text);
    own->at += length;
}

static int take_piece(struct splitter *own, struct error *err)
{
    const char *at = own->at;

    if (*at == '\\')
        return take_escape(own, err);
    if (placeholder_length(at)) {
        take_parameter(own);
    } else if (own->quote ? *at == own->quote : *at == '"' || *at == '\'') {
        own->quote = (char)(own->quote ? '\0' : *at);
        own->was_quoted = true;
        own->at++;
    } else if (text_starts_with(at, "%n")) {
        text_printf(&own->word, "%s", own->substitutes->job_name);
        own->at += 2;
    } else if (text_starts_with(at, "%r")) {
        text_printf(&own->word, "%" PRIu64, own->substitutes->runtime / SECOND);
        own->at += 2;
    } else {
        text_append(&own->word, own->at++, 1);
    }
    return 0;
}

static int take_word(struct splitter *own, Iolab__Names *words, struct error *err)
{
    own->was_quoted = false;
    while (*own->at && (own->quote || *own->at != ' ') && own->word.length <= MAX_ARGUMENT_BYTES)
        if (take_piece(own, err))
            return -1;
    if (own->word.length > MAX_ARGUMENT_BYTES || words->n_names == MAX_ARGUMENTS)
        return fail(err, "a program takes at most %d arguments, of %d bytes each; use a script",
                    MAX_ARGUMENTS, MAX_ARGUMENT_BYTES);
    if (own->quote)
        return fail(err,
                    "a %c is not closed; close it, or write \\%c. In a plan's file, write \\x3b "
                    "for ';' and \\x23 for '#', which begin comments",
                    own->quote, own->quote);
    if (own->word.length || own->was_quoted)
        *ARENA_PUSH(own->arena, words->names, words->n_names) = text_finish(&own->word, own->arena);
    return 0;
}

Iolab__Names *arguments_split(const char *text, const struct substitutes *substitutes,
                              struct arena *arena, struct error *err)
{
    struct splitter own = {text, substitutes, .arena = arena};
    Iolab__Names *words = wire_new(arena, &iolab__names__descriptor);

    while (words && *(own.at += strspn(own.at, " ")))
        words = take_word(&own, words, err) ? NULL : words;
    text_free(&own.word);
    return words;
}

char *arguments_fill(const char *text, const struct substitutes *substitutes, struct arena *arena)
{
    struct splitter own = {text, substitutes, .arena = arena};

    while (*own.at)
        if (placeholder_length(own.at))
            take_parameter(&own);
        else
            text_append(&own.word, own.at++, 1);
    return text_finish(&own.word, arena);
}

/* A plan would put a number in its place. */
static bool is_keyword(const char *text)
{
    static const char *const keywords[] = {"$ncpus", "$pagesize", "$mb_memory"};

    for (size_t i = 0; i < COUNT_OF(keywords); i++)
        if (!strncasecmp(text, keywords[i], strlen(keywords[i])))
            return true;
    return false;
}

/* Returns how much of `at` it has dealt with. */
static size_t spell_character(const char *at, const char *hidden, struct text *out)
{
    uint32_t code;
    size_t length = utf8_decode(at, &code);
    char whole[5] = "";

    memcpy(whole, at, length);
    if (!length || !text_is_plain(whole) || strchr(hidden, *at) || is_keyword(at)) {
        text_printf(out, "\\x%02x", (unsigned char)*at);
        return 1;
    }
    if (strchr("\\\"{}", *at) || text_starts_with(at, "%n") || text_starts_with(at, "%r"))
        text_printf(out, "\\");
    text_append(out, at, length);
    return length;
}

/* The ${NAME} of a shell script is no parameter. */
static void spell_word(const char *word, const char *hidden, struct text *out)
{
    const char *quote = !*word || strpbrk(word, " '") ? "\"" : "";

    text_printf(out, "%s", quote);
    for (const char *at = word; *at;) {
        size_t length = at > word && at[-1] == '$' ? 0 : placeholder_length(at);
        size_t inner = *at == '{' ? placeholder_length(at + 1) : 0;

        if (inner && at[1 + inner] == '}') {
            text_printf(out, "\\%.*s\\}", (int)inner - 1, at + 1);
            at += inner + 2;
        } else if (length) {
            text_append(out, at, length);
            at += length;
        } else {
            at += spell_character(at, hidden, out);
        }
    }
    text_printf(out, "%s", quote);
}

const char *arguments_spell(struct words words, const char *hidden, struct arena *arena)
{
    struct text out = {0};

    FOR_EACH (word, words) {
        text_printf(&out, "%s", word > words.list ? " " : "");
        spell_word(*word, hidden, &out);
    }
    return text_finish(&out, arena);
}
