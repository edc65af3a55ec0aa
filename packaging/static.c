/* What a static agent needs besides its libraries. */
#include <nss.h>

/* These two are built into glibc. Any other would be the machine's own, and may crash. */
static __attribute__((constructor)) void resolve_names_alone(void)
{
    __nss_configure_lookup("hosts", "files dns");
}
