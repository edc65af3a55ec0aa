/* Stands in for the libraries that libzmq's archive refers to, and that the agent never uses. */
#include <stdlib.h>

/* libzmq refers to GSSAPI, which has no static library. The agent offers only CURVE. */
static void never_called(void)
{
    abort();
}

#define UNREACHABLE(name) void name(void) __attribute__((alias("never_called")))

UNREACHABLE(gss_accept_sec_context);
UNREACHABLE(gss_acquire_cred);
UNREACHABLE(gss_delete_sec_context);
UNREACHABLE(gss_display_name);
UNREACHABLE(gss_import_name);
UNREACHABLE(gss_init_sec_context);
UNREACHABLE(gss_release_buffer);
UNREACHABLE(gss_release_cred);
UNREACHABLE(gss_release_name);
UNREACHABLE(gss_unwrap);
UNREACHABLE(gss_wrap);

void *GSS_C_NT_HOSTBASED_SERVICE, *GSS_C_NT_USER_NAME, *GSS_KRB5_NT_PRINCIPAL_NAME;

/* It also refers to NORM, a multicast transport that the agent never uses, and that is large. */
UNREACHABLE(NormCreateInstance);
UNREACHABLE(NormCreateSession);
UNREACHABLE(NormDestroyInstance);
UNREACHABLE(NormDestroySession);
UNREACHABLE(NormGetDescriptor);
UNREACHABLE(NormGetNextEvent);
UNREACHABLE(NormGetRandomSessionId);
UNREACHABLE(NormIsUnicastAddress);
UNREACHABLE(NormNodeDelete);
UNREACHABLE(NormObjectGetType);
UNREACHABLE(NormObjectGetUserData);
UNREACHABLE(NormObjectSetUserData);
UNREACHABLE(NormSetCongestionControl);
UNREACHABLE(NormSetDefaultSyncPolicy);
UNREACHABLE(NormSetDefaultUnicastNack);
UNREACHABLE(NormSetLoopback);
UNREACHABLE(NormSetMulticastInterface);
UNREACHABLE(NormSetRxPortReuse);
UNREACHABLE(NormSetTTL);
UNREACHABLE(NormStartReceiver);
UNREACHABLE(NormStartSender);
UNREACHABLE(NormStopInstance);
UNREACHABLE(NormStopReceiver);
UNREACHABLE(NormStopSender);
UNREACHABLE(NormStreamFlush);
UNREACHABLE(NormStreamOpen);
UNREACHABLE(NormStreamRead);
UNREACHABLE(NormStreamSeekMsgStart);
UNREACHABLE(NormStreamWrite);

void *NORM_INSTANCE_INVALID, *NORM_NODE_ANY, *NORM_OBJECT_INVALID, *NORM_SESSION_INVALID;
