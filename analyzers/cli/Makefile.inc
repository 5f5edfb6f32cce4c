# A command's file is listed in the fragment of the folder that does its work.
bin_objgrind_SOURCES += %D%/main.c %D%/command.h
