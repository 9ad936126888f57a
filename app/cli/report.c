/* `kino report`. */
#include "app/report/report.h"

#include "app/cli/cli.h"
#include "base/files.h"

static const char usage[] =
    "usage: kino report RUN_OR_SWEEP ... [-o FILE] [--json]\n\n"
    "Rebuilds the report.html of a run or a sweep from its folder, or compares several runs.\n"
    "Prints the page's path. The plots of NAME.html are also saved in NAME_plots, as SVG.\n\n"
    "  -o FILE   writes this one page instead; for several runs the default is comparison.html\n"
    "  --json    print one JSON object, with that path\n";

bool kino_report_command(const kino_invocation *call, kino_error *err)
{
    const char *path = NULL;
    const kino_flag flags[] = {{"output", 'o', .value = &path}, {0}};
    kino_arguments given;
    if (!kino_read_arguments(call, flags, &given, err))
        return false;
    if (given.help)
        return fputs(usage, stdout) >= 0;
    if (!given.words.count)
        return kino_fail_usage(err, "report: needs the folder of a run or a sweep; see `kino report --help`");
    if (path && !kino_has_any_extension(path, ".html .htm"))
        return kino_fail_usage(err, "-o %s: the page's name must end in .html", path);
    if (!path && given.words.count > 1)
        path = "comparison.html";
    if (path ? !kino_report_to(path, given.words, err)
             : !(path = kino_report_folder(given.words.items[0], call->arena, err)))
        return false;
    cJSON *report = kino_json_new(call->arena);
    cJSON_AddStringToObject(report, "report", path);
    if (given.json)
        kino_print_json(report, call->arena);
    else
        puts(path);
    return true;
}
