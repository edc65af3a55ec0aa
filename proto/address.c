#include "proto/address.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/text.h"
#include "common/units.h"
#include "proto/bounds.h"

static int parse_port(const char *text, unsigned *port)
{
    size_t digits = strspn(text, "0123456789");

    *port = (unsigned)strtoul(text, NULL, 10);
    return digits && digits <= 5 && !text[digits] && *port <= 65535 ? 0 : -1;
}

int address_parse(const char *text, struct address *address, struct error *err)
{
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                  "0123456789.-_:%*";
    bool bracketed = text[0] == '[';
    const char *host = text + bracketed;
    size_t length = strcspn(host, bracketed ? "]" : ":");
    const char *rest = host + length + (bracketed && host[length]);

    address->port = DEFAULT_PORT;
    if (!length || length >= sizeof address->host || strspn(host, allowed) < length ||
        (bracketed && !host[length]) ||
        (*rest && (*rest != ':' || parse_port(rest + 1, &address->port))))
        return fail(err, "'%s' is not HOST:PORT; write it as lab1:%d, 127.0.0.1:%d or [::1]:%d",
                    text, DEFAULT_PORT, DEFAULT_PORT, DEFAULT_PORT);
    snprintf(address->host, sizeof address->host, "%.*s", (int)length, host);
    return 0;
}

struct address_text address_format(const char *host, unsigned port)
{
    struct address_text out;

    snprintf(out.text, sizeof out.text, strchr(host, ':') ? "[%s]:%u" : "%s:%u", host, port);
    return out;
}

bool address_is_wildcard(const struct address *address)
{
    return words_contain("0.0.0.0 :: *", address->host);
}

/* Returns an errno value. */
static int try_connecting(const struct addrinfo *where)
{
    int fd = socket(where->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), code = 0;
    struct timeval patience = {.tv_sec = 1};

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) ||
        connect(fd, where->ai_addr, where->ai_addrlen))
        code = errno;
    if (fd >= 0)
        close(fd);
    return code;
}

bool address_is_refused(const struct address *address)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
    bool is_refused = false;
    int code = EINVAL;

    if (getaddrinfo(address->host, decimal(address->port).text, &hints, &found))
        return false;
    for (const struct addrinfo *one = found; one && code; one = one->ai_next)
        is_refused |= (code = try_connecting(one)) == ECONNREFUSED;
    freeaddrinfo(found);
    return is_refused && code;
}

static int collect(const struct addrinfo *found, int family, unsigned port,
                   struct endpoint *endpoints, int count)
{
    for (; found && count < MAX_ENDPOINTS; found = found->ai_next) {
        char host[64];

        if (found->ai_family != family || getnameinfo(found->ai_addr, found->ai_addrlen, host,
                                                      sizeof host, NULL, 0, NI_NUMERICHOST))
            continue;
        endpoints[count].ipv6 = family == AF_INET6;
        snprintf(endpoints[count].text, sizeof endpoints[count].text,
                 family == AF_INET6 ? "tcp://[%s]:%u" : "tcp://%s:%u", host, port);
        count++;
    }
    return count;
}

int address_resolve(const struct address *address, struct endpoint *endpoints, struct error *err)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
    const char *host = strcmp(address->host, "*") ? address->host : "0.0.0.0";
    int code = getaddrinfo(host, NULL, &hints, &found), count;

    if (code)
        return fail(err, "cannot resolve %s: %s; check the name, or use an address", host,
                    gai_strerror(code));
    count = collect(found, AF_INET, address->port, endpoints, 0);
    count = collect(found, AF_INET6, address->port, endpoints, count);
    freeaddrinfo(found);
    return count ? count : fail(err, "%s has no IP address", host);
}
