# A command's file is listed in the fragment of the folder that does its work.
bin_objgrind_SOURCES += \
	%D%/command.c %D%/command.h \
	%D%/complete.c \
	%D%/help.c %D%/help.h \
	%D%/main.c \
	%D%/manual.c \
	%D%/overwriting.c %D%/overwriting.h \
	%D%/spelling.c %D%/spelling.h \
	%D%/terminal.c %D%/terminal.h
dist_doc_DATA += docs/command-line.md
system_tests += tests/system/command_line.sh

completionsdir = $(datadir)/bash-completion/completions
dist_completions_DATA = %D%/completions/objgrind

# The program writes its own manual pages: one for each command, and this one last.
noinst_DATA = man/objgrind.1
man/objgrind.1: bin/objgrind
	$(AM_V_GEN)rm -rf man && mkdir man && bin/objgrind manual man
CLEANFILES += man/*.1

install-data-local: man/objgrind.1
	$(MKDIR_P) '$(DESTDIR)$(mandir)/man1'
	$(INSTALL_DATA) man/*.1 '$(DESTDIR)$(mandir)/man1'

uninstall-local:
	rm -f '$(DESTDIR)$(mandir)/man1'/objgrind.1 '$(DESTDIR)$(mandir)/man1'/objgrind-*.1
