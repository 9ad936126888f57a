/* matio reads MATLAB's HDF5 files by itself, and follows every link and reference. So they are all tried here first. */
#include "data/formats/h5_call.h"

enum { DEEPEST = 64, MOST_VISITS = 1 << 20 };

typedef struct {
    const kino_h5 *file;
    size_t visits;
    int depth;
    bool refused; /* by us, and not by HDF5 */
    kino_error *err;
} traversal;

static bool check_object(traversal *s, hid_t id);

static herr_t check_link(hid_t group, const char *name, const H5L_info_t *link, void *state)
{
    traversal *s = state;
    KINO_SCOPED_ARENA(scratch);
    const bool inside = link->type == H5L_TYPE_HARD || link->type == H5L_TYPE_SOFT;
    s->refused = !(inside ? check_object(s, kino_h5_hold(&scratch, H5Oopen(group, name, s->file->access)))
                          : kino_fail(s->err, "%s: " KINO_H5_LINK_REFUSED, name));
    return s->refused;
}

static bool check_count(const traversal *s, size_t more)
{
    return (s->visits + more <= MOST_VISITS && s->depth <= DEEPEST) ||
           kino_fail(s->err, "more than the limit of %d objects or %d levels", MOST_VISITS, DEEPEST);
}

static bool check_dataset(traversal *s, hid_t id)
{
    KINO_SCOPED_ARENA(scratch);
    kino_h5_dataset set;
    if (!kino_h5_describe(id, &scratch, &set, s->err))
        return false;
    const size_t count = H5Tget_class(set.type) == H5T_REFERENCE ? kino_array_size(&set.array) : 0;
    if (!check_count(s, count))
        return false;
    hobj_ref_t *references = KINO_NEW(&scratch, hobj_ref_t, count);
    if (count && H5Dread(id, H5T_STD_REF_OBJ, H5S_ALL, H5S_ALL, H5P_DEFAULT, references) < 0)
        return hdf5_failed("the file is damaged", s->err);
    for (size_t i = 0; i < count; i++) {
        KINO_SCOPED_ARENA(visit);
        if (!check_object(s, kino_h5_hold(&visit, H5Rdereference2(id, s->file->access, H5R_OBJECT, &references[i]))))
            return false;
    }
    return true;
}

static bool check_group(traversal *s, hid_t id)
{
    return H5Literate(id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, check_link, s) == 0 ||
           (!s->refused && hdf5_failed("the file is damaged", s->err));
}

static bool check_object(traversal *s, hid_t id)
{
    if (id < 0)
        return hdf5_failed("the file is damaged", s->err);
    const H5I_type_t type = H5Iget_type(id);
    s->visits++;
    s->depth++;
    const bool sound =
        check_count(s, 0) && (type == H5I_GROUP ? check_group(s, id) : type != H5I_DATASET || check_dataset(s, id));
    s->depth--;
    return sound;
}

static bool is_hdf5(const char *path)
{
    START_READING(call, path);
    return H5Fis_hdf5(path) != 0;
}

bool kino_h5_check_whole(const char *path, kino_error *err)
{
    KINO_SCOPED_ARENA(scratch);
    if (!is_hdf5(path))
        return true;
    const kino_h5 *file = kino_h5_open(path, &scratch, err);
    if (!file)
        return false;
    START_READING(call, path);
    return check_group(&(traversal){file, .err = err}, file->id) || kino_fail_at(err, "%s", path);
}
