/* `kino report`. */
#include "kino/report/report.h"

#include "cli/cli.h"
#include "kino/base/files.h"

static const char usage[] =
    "usage: kino report RUN_OR_SWEEP ... [-o FILE]\n\n"
    "Rebuilds the report.html of a run or a sweep from its folder, or compares several runs.\n"
    "Prints the page's path. The plots of NAME.html are also saved in NAME_plots, as SVG.\n\n"
    "  -o FILE   writes this one page instead; for several runs the default is comparison.html\n";

bool kino_report_command(const kino_invocation *call, kino_error *err)
{
    const char *path = NULL;
    bool help = false;
    const kino_flag flags[] = {{"output", 'o', .value = &path}, {"help", 'h', .on = &help}, {0}};
    kino_strings folders = {0};
    if (!kino_read_flags(call, flags, &folders, err))
        return false;
    if (help) {
        fputs(usage, stdout);
        return true;
    }
    if (!folders.count)
        return kino_fail_usage(err, "report: needs the folder of a run or a sweep; see `kino report --help`");
    if (path && !kino_has_any_extension(path, ".html .htm"))
        return kino_fail_usage(err, "-o %s: the page's name must end in .html", path);
    if (!path && folders.count > 1)
        path = "comparison.html";
    if (path ? !kino_report_to(path, folders, err) : !(path = kino_report_folder(folders.items[0], call->arena, err)))
        return false;
    puts(path);
    return true;
}
