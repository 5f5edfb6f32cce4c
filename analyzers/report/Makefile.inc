libobjgrind_a_SOURCES += \
	%D%/cell.c %D%/cell.h \
	%D%/chart.c %D%/chart.h \
	%D%/csv.c \
	%D%/document.c %D%/document.h \
	%D%/figure.c %D%/figure.h \
	%D%/gnuplot.h %D%/gnuplot_data.c %D%/gnuplot_layout.c %D%/gnuplot_script.c \
	%D%/grid.c \
	%D%/html.c %D%/html.h %D%/html_table.c \
	%D%/json.c \
	%D%/long_table.c \
	%D%/markdown.c \
	%D%/page.c %D%/page.h \
	%D%/plot_view.h \
	%D%/render.h \
	%D%/scale.c %D%/scale.h \
	%D%/text.c \
	%D%/xml.c
bin_objgrind_SOURCES += analyzers/cli/common.c analyzers/cli/common.h analyzers/cli/options.c
unit_sources += tests/unit/document.c
bin_objgrind_SOURCES += analyzers/cli/plot.c analyzers/cli/plot.h

# A page holds its own style and script, so they are compiled in, as page_css and page_js.
page_assets = %D%/page.css %D%/page.js
EXTRA_DIST += $(page_assets)
nodist_libobjgrind_a_SOURCES = %D%/page_assets.c
CLEANFILES += %D%/page_assets.c
%D%/page_assets.c: $(page_assets)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && for suffix in css js; do \
		echo "const char page_$$suffix[] =" && \
		od -An -v -to1 $(srcdir)/%D%/page.$$suffix | sed 's/ /\\/g; s/.*/"&"/' && echo ';'; \
	done >$@.tmp && mv $@.tmp $@
system_tests += tests/system/page.sh tests/system/plot.sh
EXTRA_DIST += tests/system/browser.sh tests/system/page_driver.js tests/system/pictures_lib.sh
dist_doc_DATA += docs/plots.md
