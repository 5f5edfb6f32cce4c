#include "analyzers/cli/terminal.h"

#include <math.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "objgrind/base/clock.h"

enum {
    USUAL_COLUMNS = 80,
    FEWEST_COLUMNS = 40,
    MOST_COLUMNS = 1000,
};

#define PATIENCE_SECONDS 0.3
#define REFRESH_SECONDS 0.1

static bool takes_escapes(FILE *stream)
{
    return isatty(fileno(stream)) && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
}

static unsigned terminal_width(FILE *stream)
{
    struct winsize size = {0};
    ioctl(fileno(stream), TIOCGWINSZ, &size);
    unsigned long width = strtoul(getenv("COLUMNS") ?: "", NULL, 10) ?: size.ws_col;
    return width ? min(max(width, FEWEST_COLUMNS), MOST_COLUMNS) : USUAL_COLUMNS;
}

void fit_view_to_stream(struct document_view *view, FILE *stream)
{
    view->width = isatty(fileno(stream)) ? terminal_width(stream) : 0;
    view->has_colour = takes_escapes(stream) && !*(getenv("NO_COLOR") ?: "");
}

void show_progress(const char *work, double share_done)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static double due;
    static bool is_shown;
    pthread_mutex_lock(&lock);
    if (!due)
        due = takes_escapes(stderr) ? seconds_now() + PATIENCE_SECONDS : INFINITY;
    if (share_done >= 1) {
        fputs(is_shown ? "\r\033[K" : "", stderr);
        is_shown = false;
    } else if (seconds_now() >= due) {
        fprintf(stderr, "\r%s: %d%%\033[K", work, (int)(100 * share_done));
        due = seconds_now() + REFRESH_SECONDS;
        is_shown = true;
    }
    pthread_mutex_unlock(&lock);
}
