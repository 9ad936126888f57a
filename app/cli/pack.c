/* `kino pack`. */
#include "app/convert/pack.h"

#include "app/cli/cli.h"

#include "data/formats/h5.h"

static const char usage[] =
    "usage: kino pack DIR -o FILE.h5 [--key NAME] [--force] [--json]\n\n"
    "Puts a folder of .npy, .npz, .csv, .pt, .pkl or HDF5 files, one per video, into one HDF5 file. Shapes stay as\n"
    "they are, and so do the folder and the types of NumPy's and HDF5's files.\n\n"
    "  --key NAME   take only this array of each file; otherwise a file with several becomes a group\n"
    "  --force      replace FILE.h5 if it exists\n"
    "  --json       print one JSON object\n";

bool kino_pack_command(const kino_invocation *call, kino_error *err)
{
    kino_pack_job job = {0};
    const kino_flag flags[] = {
        {"output", 'o', .value = &job.output},
        {"key", .value = &job.key},
        {"force", .on = &job.replace},
        {0},
    };
    kino_arguments given;
    if (!kino_read_arguments(call, flags, &given, err))
        return false;
    if (given.help)
        return fputs(usage, stdout) >= 0;
    if (given.words.count != 1 || !job.output)
        return kino_fail_usage(err, "pack: needs one folder and -o FILE.h5; see `kino pack --help`");

    job.folder = given.words.items[0];
    size_t videos;
    if (!kino_check_h5_name(job.output, err) || !kino_pack(&job, &videos, err))
        return false;
    if (!given.json) {
        printf("Packed %zu video%s into %s.\n", videos, videos == 1 ? "" : "s", job.output);
        return true;
    }
    cJSON *report = kino_json_new(call->arena);
    cJSON_AddStringToObject(report, "output", job.output);
    cJSON_AddNumberToObject(report, "videos", (double)videos);
    kino_print_json(report, call->arena);
    return true;
}
