/* A run folder for weights that were trained elsewhere. */
#include "base/files.h"
#include "train/folder.h"

bool kino_check_empty_folder(const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    kino_strings names = {0};
    return (!kino_exists(folder) || kino_list_folder(folder, &scratch, &names, err)) &&
           (!names.count || kino_fail(err, "%s: is not empty; choose another folder with -o", folder));
}

bool kino_write_imported_run(const kino_imported_run *imported, const char *folder, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    const kino_run_folder run = {imported->setup, imported->setup->arena, folder, imported->device,
                                 .imported_from = imported->source};
    if (!kino_make_folder(folder, err) || !kino_lock_folder(folder, "using it", &scratch, err) ||
        !kino_check_empty_folder(folder, err))
        return false;
    /* What the checkpoint has not implied keeps its default, since there is no training data to settle it. */
    for (size_t i = 0; i < run.setup->automatic.list.count; i++)
        run.setup->automatic.list.items[i]->reason = "";
    kino_safetensors file = {0};
    for (size_t i = 0; i < imported->weights.count; i++)
        kino_add_weight(&file, imported->weights.items[i], &scratch);
    cJSON_AddNumberToObject(imported->facts, "step", 0);
    cJSON_AddStringToObject(imported->facts, "chosen_by", KINO_CHOSEN_BY_IMPORT);
    return kino_write_checkpoint(kino_path_in(&run, KINO_MODEL_FILE), &file, imported->facts, &scratch, err) &&
           kino_declare_run(&run, err);
}
