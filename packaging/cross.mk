# Static agents, each built against a private copy of Debian's libraries for its architecture.
ARCHES ?= amd64 arm64 armel armhf s390x

TRIPLE_amd64 := x86_64-linux-gnu
TRIPLE_arm64 := aarch64-linux-gnu
TRIPLE_armel := arm-linux-gnueabi
TRIPLE_armhf := arm-linux-gnueabihf
TRIPLE_s390x := s390x-linux-gnu
# Its atomics are calls to libatomic, which takes no lock for those of up to 32 bits.
CPU_armel := -march=armv5te -mfloat-abi=soft -Wno-atomic-alignment
CPU_armhf := -march=armv7-a -mfpu=vfpv3-d16
# lld cannot link it. GNU's warns of each call that might load a name service: see static.c.
LINKER_s390x := -Wl,--no-warnings
SYSROOT_PACKAGES := libc6-dev libstdc++-12-dev libzmq3-dev libprotobuf-c-dev libxxhash-dev \
	liburing-dev libaio-dev libblkid-dev libcmocka-dev libjansson-dev uuid-dev libsodium-dev uthash-dev

.PHONY: agents unit-programs lab-programs test-lab check-freebsd

ifdef CROSS_ARCH
CC := clang --target=$(TRIPLE_$(CROSS_ARCH)) --sysroot=$(BUILD)/sysroot $(CPU_$(CROSS_ARCH))
AR := llvm-ar
override CFLAGS := -O2 -Werror -ffunction-sections -fdata-sections
override LDFLAGS := $(or $(LINKER_$(CROSS_ARCH)),-fuse-ld=lld) -Wl,--gc-sections -s
CHECK := :
INCLUDES :=
AGENT_EXTRAS := $(call objects,packaging/static.c packaging/zmq_stubs.c)
AGENT_LINK = -static $(AGENT_ARCHIVES:%=-l%) -laio -lm -latomic -pthread
# The parts of the controller that tests/unit uses. They need no SQLite, which the sysroots lack.
UNIT_OBJECTS := $(AGENT_OBJECTS) $(BUILD)/gen/embedded.o $(call objects,$(CONTROLLER_COMMON) \
	controller/fleet/clock.c $(addprefix controller/run/,bisect/search.c blocking.c order.c rounds.c scheduler.c) \
	$(wildcard $(patsubst %,controller/%/*.c,analysis model plan)))
UNIT_LIBS = -Wl,--allow-shlib-undefined -lprotobuf-c -lxxhash -ljansson -luring -laio -lblkid \
	-luuid -lm -latomic -pthread

# The first process of a guest.
$(BUILD)/iolab-init: $(call objects,guest/init.c $(addprefix common/,alloc.c error.c files.c text.c) \
		$(addprefix agent/os/linux/,filesystems.c mounts.c procfs.c storage.c))
	$(CC) $(CFLAGS) $(LDFLAGS) -static -o $@ $^
endif

agents:
	@scripts/packages install cross
	@$(MAKE) $(SUBMAKE) -s $(ARCHES:%=agent-for-%)

# It depends on this file for the list of packages.
$(BUILD)/%/sysroot/.done: scripts/sysroot packaging/cross.mk
	rm -rf $(@D)
	scripts/sysroot $* $(@D) $(SYSROOT_PACKAGES)
	touch $@

$(BUILD)/%/NOTICES: $(BUILD)/%/sysroot/.done scripts/notices
	scripts/notices $(<D) >$@

agent-for-%: $(BUILD)/%/sysroot/.done $(BUILD)/%/NOTICES
	$(MAKE) CROSS_ARCH=$* BUILD=$(BUILD)/$* agent $(BUILD)/$*/iolab-init $(CROSS_GOALS)
	echo "Built $(BUILD)/$*/iolab-agent"

unit-programs: $(UNIT_TESTS)

GUESTS := amd64 arm64 armhf s390x
KERNELS_amd64 := linux-image-cloud-amd64 linux-image-6.12-cloud-amd64
KERNELS_arm64 := linux-image-cloud-arm64
KERNELS_armhf := linux-image-armmp
KERNELS_s390x := linux-image-s390x

# Debian's kernels and busybox, unpacked for the tests' guests. Only security updates have 6.12.
$(BUILD)/%/guest/unpacked/.done: scripts/sysroot
	rm -rf $(@D)
	ALONE=1 SECURITY=$(filter amd64,$*) scripts/sysroot $* $(@D) $(KERNELS_$*) busybox-static
	touch $@

# All that tests/lab/guests.py needs for one architecture.
guest-for-%: all agent-for-% $(BUILD)/%/guest/unpacked/.done
	@:

# Debian has no API server.
$(BUILD)/kubernetes/bin/kube-apiserver:
	@! command -v micromamba >/dev/null || micromamba create -q -y -p $(abspath $(BUILD))/kubernetes \
		-c conda-forge kubernetes-server kubernetes-client etcd >/dev/null

lab-programs: released lab-packages $(BUILD)/kubernetes/bin/kube-apiserver $(ARCHES:%=agent-for-%) \
	$(GUESTS:%=guest-for-%)
agent-for-armhf agent-for-s390x: CROSS_GOALS = $(if $(filter lab-programs,$(MAKECMDGOALS)),unit-programs)

test-lab:
	@scripts/packages install agent controller test cross deb lab
	@$(MAKE) $(SUBMAKE) -s lab-programs
	IOLAB_BUILD=$(BUILD) $(PYTHON) -m pytest -n 2 --dist loadfile --junitxml=$(BUILD)/lab.xml \
		tests/lab $(TESTS)

# No FreeBSD is needed: zig has its headers, and the names that its libc defines.
check-freebsd: $(GENERATED_HEADERS)
	@scripts/check-freebsd $(BUILD) '$(WARNINGS)' $(call agent_sources,freebsd)
