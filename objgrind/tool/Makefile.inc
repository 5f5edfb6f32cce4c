# Valgrind finds a tool in one folder, beside the core's own files. That folder is
# libexec/objgrind, both here and when installed, and `objgrind run` points Valgrind at it.
pkglibexec_PROGRAMS = libexec/objgrind/objgrind-amd64-linux
unit_sources += tests/unit/flag_effects.c
include_HEADERS = objgrind/include/objgrind.h

libexec_objgrind_objgrind_amd64_linux_SHORTNAME = tool
libexec_objgrind_objgrind_amd64_linux_SOURCES = \
	%D%/allocator_symbols.c %D%/allocator_symbols.h \
	%D%/allocators.c %D%/allocators.h \
	%D%/codegen/codegen.c %D%/codegen/codegen.h \
	%D%/codegen/conventions.h \
	%D%/codegen/emit.c %D%/codegen/emit.h \
	%D%/codegen/emit_control.c \
	%D%/codegen/encode.c %D%/codegen/encode.h \
	%D%/codegen/faults.c %D%/codegen/faults.h \
	%D%/codegen/links.c %D%/codegen/links.h \
	%D%/codegen/lower.c %D%/codegen/lower.h \
	%D%/codegen/lower_integer.c \
	%D%/codegen/lower_state.c \
	%D%/codegen/lower_vector.c \
	%D%/codegen/nodes.c %D%/codegen/nodes.h \
	%D%/codegen/plan.c %D%/codegen/plan.h \
	%D%/codegen/registers.c %D%/codegen/registers.h \
	%D%/codegen/routines.S \
	%D%/dead_flags.c %D%/dead_flags.h \
	%D%/dead_puts.c %D%/dead_puts.h \
	%D%/flag_effects.h \
	%D%/instrument.c %D%/instrument.h \
	%D%/ir.h \
	%D%/launch.c %D%/launch.h \
	%D%/locks.c %D%/locks.h \
	%D%/main.c \
	%D%/mappings.c %D%/mappings.h \
	%D%/name_list.h \
	%D%/requests.c %D%/requests.h \
	%D%/run_queue.c %D%/run_queue.h \
	%D%/sender.c %D%/sender.h \
	%D%/syscalls.c %D%/syscalls.h \
	%D%/threads.c %D%/threads.h \
	%D%/turns.c %D%/turns.h \
	%D%/undecodable.c %D%/undecodable.h \
	%D%/valgrind.h \
	%D%/value_shadow.c %D%/value_shadow.h \
	%D%/value_sites.c %D%/value_sites.h \
	%D%/values.c %D%/values.h \
	%D%/waits.c %D%/waits.h \
	%D%/whole_puts.c %D%/whole_puts.h
libexec_objgrind_objgrind_amd64_linux_CPPFLAGS = -include config.h -I$(top_srcdir) \
	-isystem $(VALGRIND_INCLUDEDIR) -isystem $(VALGRIND_INCLUDEDIR)/.. \
	-DVGA_amd64=1 -DVGO_linux=1 -DVGP_amd64_linux=1 -DVGPV_amd64_linux_vanilla=1
# Callbacks have the parameters that Valgrind gives them.
libexec_objgrind_objgrind_amd64_linux_CFLAGS = -std=gnu11 $(WARNING_CFLAGS) -Wno-unused-parameter
libexec_objgrind_objgrind_amd64_linux_LDADD = $(VALGRIND_LIBS)
libexec_objgrind_objgrind_amd64_linux_LINK = $(CC) -o $@ \
	-static -no-pie -nodefaultlibs -nostartfiles -u _start -Wl,--build-id=none \
	-Wl,-Ttext-segment=$(VALGRIND_LOAD_ADDRESS) -Wl,--wrap=vgModuleLocal_read_debuginfo_dwarf3 \
	-Wl,--wrap=vgPlain_di_notify_mmap \
	-Wl,--wrap=vgPlain_sigaction -Wl,--wrap=LibVEX_Translate \
	-Wl,--wrap=vgPlain_am_mmap_anon_float_valgrind -Wl,--wrap=vgPlain_vg_yield \
	-Wl,--wrap=sanityCheckIRSB -Wl,--wrap=sender_record -Wl,--wrap=sender_request
# The tool has no libc, so the user's flags for hardening and sanitizers must not reach it.
%D%/tool-%.o %D%/codegen/tool-%.o: override CPPFLAGS =
%D%/tool-%.o %D%/codegen/tool-%.o: override CFLAGS = -O2 -gdwarf-4 -fno-strict-aliasing \
	-fno-builtin -fno-stack-protector -fno-pie -U_FORTIFY_SOURCE

# $(call link_core_files,FOLDER): all but Valgrind's other tools and their preloads.
link_core_files = for file in '$(VALGRIND_TOOL_DIR)'/vgpreload_core-amd64-linux.so \
	'$(VALGRIND_TOOL_DIR)'/getoff-amd64-linux '$(VALGRIND_TOOL_DIR)'/default.supp \
	'$(VALGRIND_TOOL_DIR)'/64bit-*.xml '$(VALGRIND_TOOL_DIR)'/amd64-*.xml; do \
	ln -sf "$$file" $(1); done

all-local: libexec/objgrind/objgrind-engine
libexec/objgrind/objgrind-engine: | bin/objgrind libexec/objgrind/objgrind-amd64-linux
	$(AM_V_GEN)$(call link_core_files,$(@D)) && ln -sf ../../bin/objgrind $@

clean-local:
	rm -rf libexec

# With --enable-register, the default for the default prefix, plain `valgrind` finds the tool.
registered = '$(DESTDIR)$(VALGRIND_TOOL_DIR)'
install-exec-hook:
	$(call link_core_files,'$(DESTDIR)$(pkglibexecdir)')
	ln -sfr '$(DESTDIR)$(bindir)/objgrind' '$(DESTDIR)$(pkglibexecdir)/objgrind-engine'
if REGISTER_TOOL
	$(MKDIR_P) $(registered)
	ln -sf '$(pkglibexecdir)/objgrind-amd64-linux' '$(pkglibexecdir)/objgrind-engine' $(registered)
endif

uninstall-hook:
	rm -rf '$(DESTDIR)$(pkglibexecdir)'
	-find '$(DESTDIR)$(docdir)' '$(DESTDIR)$(pkgdatadir)' -type d -empty -delete
if REGISTER_TOOL
	rm -f $(registered)/objgrind-amd64-linux $(registered)/objgrind-engine
endif
