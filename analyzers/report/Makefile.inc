libobjgrind_a_SOURCES += \
	%D%/cell.c %D%/cell.h \
	%D%/chart.c %D%/chart.h \
	%D%/csv.c \
	%D%/document.c %D%/document.h \
	%D%/figure.c %D%/figure.h \
	%D%/gnuplot.h %D%/gnuplot_data.c %D%/gnuplot_layout.c %D%/gnuplot_script.c \
	%D%/grid.c \
	%D%/html.c \
	%D%/json.c \
	%D%/markdown.c \
	%D%/plot_view.h \
	%D%/render.h \
	%D%/scale.c %D%/scale.h \
	%D%/text.c \
	%D%/xml.c
bin_objgrind_SOURCES += analyzers/cli/common.c analyzers/cli/common.h analyzers/cli/options.c
unit_sources += tests/unit/document.c
bin_objgrind_SOURCES += analyzers/cli/plot.c analyzers/cli/plot.h
