#pragma once

#include "objgrind/replay/survey.h"

/* Lists a block for each falsely shared variable, and for the shared part of a stack. */
void survey_add_shared_blocks(struct survey *survey);
