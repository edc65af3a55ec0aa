/* Where the controller puts things in a guest's initramfs, for its first process to find. */
#pragma once

#define GUEST_AGENT "/bin/iolab-agent"
#define GUEST_BUSYBOX "/bin/busybox" /* if it is there, its programs are installed */
#define GUEST_AGENT_CONFIG "/etc/iolab/agent.conf"
#define GUEST_AGENT_STATE "/var/lib/iolab"
#define GUEST_MODULES "/modules" /* they are loaded in the order of their names */

/* Each of these holds one line, with no newline. */
#define GUEST_NAME "/etc/hostname"
#define GUEST_ACCEL "/etc/iolab/accel"           /* which the agent gives as a fact */
#define GUEST_DISKS "/etc/iolab/disks"           /* their serial numbers, parted by spaces */
#define GUEST_FILESYSTEM "/etc/iolab/filesystem" /* of the first */
#define GUEST_MOUNT_OPTIONS "/etc/iolab/mount"
#define GUEST_WANTS_SHELL "/etc/iolab/shell" /* empty, or -i for a prompt */

/* What the first process makes. */
#define GUEST_DISK_LINKS "/dev/disk" /* a link for each serial number */
#define GUEST_MOUNT_POINT "/mnt"
#define GUEST_ADDRESS "10.0.2.15"      /* where QEMU's own network forwards to */
#define GUEST_COMPLAINT "iolab-init: " /* begins its last line, if it gives up */
#define GUEST_FAREWELL "The shell has ended."
