# make         builds build/iolab and build/iolab-agent; make agent builds the second alone
# make install installs them under PREFIX and DESTDIR; make install-agent, the agent alone
# make dist    writes a source archive
#
# Those install no package. These install the Debian packages that they lack:
# make demo    runs both founding experiments on two local agents
# make test    runs the tests; test-sanitized runs them under ASan and UBSan
# make agents  builds static agents for five architectures; make test-lab runs them in guests
# make deb     builds Debian packages; make check-freebsd compiles the agent for FreeBSD
# make bench   compares iolab's cost with fio's and with a bare loop's
# make chaos   runs a lab through 200 faults; make fuzz runs the fuzzers
# make lint    runs the linters; make format lays out the C; make docs rewrites options.md

BUILD ?= build
CFLAGS ?= -O2 -g
BENCHES ?= speed cost workloads store scale csv_import report
FUZZERS ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_SECONDS ?= 120
export CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
PYTHON ?= /usr/bin/python3
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell getconf _NPROCESSORS_ONLN))
CHECK = scripts/packages check
SUBMAKE = --no-print-directory $(PARALLEL)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla \
	-Wwrite-strings -Wstrict-prototypes -Wmissing-prototypes -Wno-overlength-strings
OS := $(if $(filter FreeBSD,$(shell uname -s)),freebsd,linux)
MODULES_linux := liburing blkid
LIBS_linux := -laio
AGENT_MODULES := libzmq libsodium uuid libprotobuf-c libxxhash $(MODULES_$(OS))
CONTROLLER_MODULES := libzmq libsodium uuid libprotobuf-c libxxhash sqlite3 jansson libarchive
pkg = $(shell pkg-config $1 $2 2>/dev/null)

# Libraries' headers are system headers, so that warnings are only about this project.
INCLUDES := $(patsubst -I%,-isystem %,$(sort $(filter -I%, \
	$(call pkg,--cflags,$(AGENT_MODULES)) $(call pkg,--cflags,$(CONTROLLER_MODULES)))))
LANGUAGE = -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. -isystem $(BUILD)/gen $(INCLUDES)
AGENT_LIBS = $(call pkg,--libs,$(AGENT_MODULES)) $(LIBS_$(OS)) -lrt -lm -pthread
CONTROLLER_LIBS = $(call pkg,--libs,$(CONTROLLER_MODULES)) -lcsv -lm -pthread
UNIT_LIBS = $(AGENT_LIBS) $(CONTROLLER_LIBS)

LEFT_OUT_freebsd := agent/engines/libaio.c agent/engines/io_uring.c agent/engines/pvsync2.c
# The agent has no use for these, and so needs none of their libraries.
CONTROLLER_COMMON := $(addprefix common/,embedded.c encoding.c json.c map.c stats.c suggest.c)
SHARED_SOURCES := $(filter-out $(CONTROLLER_COMMON),$(wildcard common/*.c proto/*.c))
agent_sources = $(SHARED_SOURCES) $(filter-out $(LEFT_OUT_$1),$(wildcard agent/*.c agent/*/*.c \
	agent/worker/*/*.c agent/os/$1/*.c))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$1)
PROTO_OBJECTS := $(call objects,$(SHARED_SOURCES)) $(BUILD)/gen/proto/iolab.pb-c.o
AGENT_OBJECTS := $(sort $(call objects,$(call agent_sources,$(OS))) $(PROTO_OBJECTS)) \
	$(BUILD)/gen/agent/worker/worker.pb-c.o
CONTROLLER_OBJECTS := $(call objects,$(CONTROLLER_COMMON) \
	$(wildcard controller/*.c controller/*/*.c controller/*/*/*.c)) \
	$(BUILD)/gen/embedded.o $(PROTO_OBJECTS)
GENERATED_HEADERS := $(BUILD)/gen/proto/iolab.pb-c.h $(BUILD)/gen/agent/worker/worker.pb-c.h
EMBEDDED := $(sort $(wildcard schema/*.sql controller/store/sql/*.sql controller/plan/builtin/*.fio \
	controller/cli/help/*.txt controller/fleet/remote.sh controller/output/html/page/*))
UNIT_OBJECTS := $(AGENT_OBJECTS) $(CONTROLLER_OBJECTS)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c))

# The agent starts its own program anew for each trial, and loading libzmq's two dozen shared
# libraries would be most of what a short trial costs. So it takes them from their archives, where
# the system has those, and has no relocations. SHARED=1 links it in the usual way.
AGENT_ARCHIVES := zmq sodium pgm bsd md stdc++ protobuf-c xxhash uuid uring blkid
ifndef SHARED
SHARED := $(filter-out $(notdir $(filter /%,$(foreach name,$(AGENT_ARCHIVES), \
	$(shell $(CC) -print-file-name=lib$(name).a)))),$(AGENT_ARCHIVES:%=lib%.a))
endif
AGENT_EXTRAS = $(if $(SHARED),,$(call objects,packaging/zmq_stubs.c))
AGENT_LINK = $(if $(SHARED),,-no-pie -static-libgcc -Xlinker --gc-sections -Xlinker --as-needed \
	$(AGENT_ARCHIVES:%=-l:lib%.a)) $(AGENT_LIBS)

.PHONY: all agent check-agent check-controller test-programs released demo test \
	test-sanitized test-programs-sanitized chaos fuzz bench lint docs format clean
.DELETE_ON_ERROR:
.SECONDARY:

# These delete the build, or build in a make of their own, so no other goal may go on beside one.
LONE_GOALS := clean demo test test-sanitized test-lab chaos bench lint format agents deb
ifneq ($(and $(word 2,$(MAKECMDGOALS)),$(filter $(LONE_GOALS),$(MAKECMDGOALS))),)
.NOTPARALLEL:
endif

all: $(BUILD)/iolab $(BUILD)/iolab-agent
agent: $(BUILD)/iolab-agent

include packaging/cross.mk packaging/install.mk

# When building or installing everything, name all that is missing at once.
check-agent:
	@$(CHECK) agent $(if $(filter-out all install,$(MAKECMDGOALS)),,controller)

check-controller: check-agent
	@$(CHECK) controller

$(filter-out $(PROTO_OBJECTS),$(CONTROLLER_OBJECTS)): | check-controller

$(BUILD)/iolab: $(CONTROLLER_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(CONTROLLER_LIBS)

$(BUILD)/iolab-agent: $(AGENT_OBJECTS) $(AGENT_EXTRAS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(AGENT_LINK)

$(BUILD)/obj/%.o: %.c | $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c -o $@ $<

$(BUILD)/gen/%.o: $(BUILD)/gen/%.c $(GENERATED_HEADERS)
	$(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(BUILD)/gen/%.pb-c.c $(BUILD)/gen/%.pb-c.h: %.proto | check-agent
	@mkdir -p $(@D)
	protoc-c -I. --c_out=$(BUILD)/gen $<

$(BUILD)/gen/embedded.c: $(EMBEDDED) $(sort $(dir $(EMBEDDED))) $(wildcard $(CHART_JS)) scripts/embed \
		| check-controller
	@mkdir -p $(@D)
	@scripts/embed chart.js=$(CHART_JS) $(EMBEDDED) >$@

$(BUILD)/libiolab.a: $(filter-out %/main.o,$(sort $(UNIT_OBJECTS)))
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/libiolab.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(UNIT_LIBS)

$(BUILD)/floor: $(BUILD)/obj/tests/bench/floor.o
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(AGENT_LIBS)

# It is preloaded into programs that have no sanitizer too, so it takes no CFLAGS.
$(BUILD)/preload.so: tests/system/preload.c agent/worker/board.h agent/worker/channel.h | $(GENERATED_HEADERS)
	$(CC) $(LANGUAGE) $(WARNINGS) -O2 -shared -fPIC -o $@ $<

test-programs: all $(UNIT_TESTS) $(BUILD)/floor $(BUILD)/preload.so

# The first release, for tests/lab to mix with this one. It is left out where git does not have it.
RELEASED := dc71ee06200422ab88548c8b2998ab4ddee0d4d8

released:
	@if git cat-file -e $(RELEASED) 2>/dev/null; then \
		$(MAKE) $(SUBMAKE) $(BUILD)/released/.done; fi

$(BUILD)/released/Makefile:
	@mkdir -p $(@D)
	git archive -o $(@D)/source.tar $(RELEASED)
	tar -xf $(@D)/source.tar -C $(@D)

# One build gives both its packages and its programs.
$(BUILD)/released/.done: $(BUILD)/released/Makefile packaging/install.mk
	$(QUICK_DEB) $(MAKE) -C $(@D) BUILD=build deb
	cp $(@D)/build/deb/*/build/iolab $(@D)/build/deb/*/build/iolab-agent $(@D)/build
	@touch $@

$(BUILD)/released/optimised/iolab: $(BUILD)/released/Makefile
	$(MAKE) -C $(<D) BUILD=optimised all

demo:
	@scripts/packages install agent controller
	@echo Building.
	@$(MAKE) $(SUBMAKE) -s all
	@scripts/demo $(BUILD)

test:
	@scripts/packages install agent controller test
	@$(MAKE) $(SUBMAKE) -s test-programs
	IOLAB_BUILD=$(BUILD) $(PYTHON) -m pytest -n 4 --junitxml=$(BUILD)/tests.xml $(TESTS)

test-programs-sanitized test-sanitized:
	@$(MAKE) --no-print-directory $(@:-sanitized=) BUILD=$(BUILD)/sanitized \
		CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all'

chaos:
	@CHAOS_FAULTS=$${CHAOS_FAULTS:-200} $(MAKE) --no-print-directory test TESTS='-n 0 -s -k chaos'

$(BUILD)/fuzzers/%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/libiolab.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -fsanitize=fuzzer -o $@ $^ $(AGENT_LIBS) $(CONTROLLER_LIBS)

fuzz:
	@scripts/packages install agent controller fuzz
	@$(MAKE) $(SUBMAKE) -s BUILD=$(BUILD)/fuzz CC=clang \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all' \
		$(addprefix $(BUILD)/fuzz/fuzzers/,$(FUZZERS))
	scripts/fuzz $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZERS)

$(BUILD)/first-read.so: tests/bench/first_read.c | check-agent
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -shared -fPIC -o $@ $<

bench:
	@scripts/packages install agent controller bench
	@$(MAKE) $(SUBMAKE) -s all $(BUILD)/floor $(BUILD)/first-read.so
	$(if $(filter causes,$(BENCHES)),@scripts/packages install test cross lab && $(MAKE) $(SUBMAKE) -s guest-for-amd64)
	$(if $(filter report,$(BENCHES)),@scripts/packages install test)
	$(if $(filter cost,$(BENCHES)),@$(MAKE) $(SUBMAKE) -s $(BUILD)/released/optimised/iolab)
	@missed=0; for name in $(BENCHES); do \
		$(PYTHON) tests/bench/$$name.py --build $(BUILD) $(BENCH) || missed=1; done; exit $$missed

C_FOLDERS := common proto agent agent/* agent/*/* controller/* controller/*/* guest packaging tests/*
C_SOURCES = $(wildcard $(C_FOLDERS:%=%/*.c))
C_HEADERS = $(wildcard $(C_FOLDERS:%=%/*.h))

# zig, and not clang, has FreeBSD's headers.
LINUX_SOURCES = $(filter-out agent/os/freebsd/%,$(C_SOURCES))
TIDY_STAMPS = $(LINUX_SOURCES:%.c=$(BUILD)/tidy/%.ok)
SHELL_SCRIPTS = $(wildcard scripts/*) .ci/run controller/fleet/remote.sh packaging/completion.bash \
	$(wildcard packaging/debian/*.p*inst packaging/debian/*.p*rm)

# gcc finds some faults only as it optimises, so it builds; CI names the build that it has made so.
STRICT_BUILD ?= $(BUILD)/strict

lint:
	@scripts/packages install agent controller lint
	@$(MAKE) $(SUBMAKE) -s $(GENERATED_HEADERS)
	@clang-format --dry-run --Werror $(C_SOURCES) $(C_HEADERS)
	scripts/check-includes
	$(PYTHON) -m flake8 tests
	shellcheck $(SHELL_SCRIPTS)
	NODE_PATH=/usr/share/nodejs eslint --format unix controller/output/html/page
	$(MAKE) $(SUBMAKE) -s all BUILD=$(STRICT_BUILD) CC=gcc CFLAGS='-O2 -Werror'
	@echo clang
	@clang -fsyntax-only $(LANGUAGE) $(WARNINGS) -Wreserved-identifier -Werror $(LINUX_SOURCES)
	@echo clang-tidy
	@$(MAKE) $(SUBMAKE) -s -k $(TIDY_STAMPS)

# The analyser follows fewer paths through each function than it would, which takes a third as long.
$(BUILD)/tidy/%.ok: %.c .clang-tidy $(C_HEADERS) $(GENERATED_HEADERS)
	@mkdir -p $(@D)
	clang-tidy --quiet $< -- $(LANGUAGE) -Xclang -analyzer-config -Xclang max-nodes=50000 \
		2>$@.log || { cat $@.log; false; }
	@touch $@

docs: $(BUILD)/iolab
	scripts/option-reference $< >docs/options.md

format:
	@clang-format -i $(C_SOURCES) $(C_HEADERS)

clean:
	rm -rf $(BUILD)

-include $(wildcard $(addsuffix /*.d,$(BUILD)/obj/* $(BUILD)/obj/*/* $(BUILD)/obj/*/*/* $(BUILD)/obj/*/*/*/*))
