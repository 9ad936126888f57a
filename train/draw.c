/* Draws a share of the training videos. All of them stand in one queue, from which the first round(share x videos) are
 * taken, so a smaller share is a part of every larger one. The queue begins with one video of each class, and goes on
 * in proportion to the classes' sizes. Within a class the lots decide, which depend only on the seed and the names. */
#include "train/draw.h"

#include "data/video_names.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A video, or a whole group under the least of its names. */
typedef struct {
    const char *video, *label;
    size_t videos;
    int number; /* before any sorting */
    uint32_t lot;
    double turn; /* its place in the queue */
} ticket;

typedef struct {
    KINO_LIST(ticket) tickets;
    int *ticket_of; /* [entries] the number of each one's ticket, or -1 if it takes no part */
    bool *taken;    /* by a ticket's number */
    size_t videos;
} lottery;

static int by_lot(const ticket *a, const ticket *b)
{
    return a->lot != b->lot ? (a->lot < b->lot ? -1 : 1) : strcmp(a->video, b->video);
}

static int by_class_and_lot(const void *left, const void *right)
{
    const ticket *a = left, *b = right;
    const int labels = strcmp(a->label, b->label);
    return labels ? labels : by_lot(a, b);
}

static int by_turn(const void *left, const void *right)
{
    const ticket *a = left, *b = right;
    return a->turn != b->turn ? (a->turn < b->turn ? -1 : 1) : by_lot(a, b);
}

static bool takes_part(const kino_roster *roster, const kino_roster_entry *entry, kino_role drawn_for)
{
    if (!entry->label || entry->role == KINO_HELD_OUT)
        return false;
    if (drawn_for == KINO_LABELLED)
        return entry->role == KINO_LABELLED;
    return !roster->held_out_class || strcmp(entry->label, roster->held_out_class) == 0;
}

/* The tickets are sorted by class, and within that by lot. */
static lottery draw_lots(const kino_roster *roster, kino_role drawn_for, kino_arena *arena)
{
    static const char *const purposes[] = {
        [KINO_LABELLED] = "labelled", [KINO_HELD_OUT] = "held out", [KINO_TEST] = "test"};
    const size_t count = roster->entries.count;
    const bool by_groups = drawn_for != KINO_LABELLED || roster->groups_are_copies;
    lottery all = {.ticket_of = KINO_NEW(arena, int, count), .taken = KINO_NEW(arena, bool, count)};
    KINO_RESERVE(arena, &all.tickets, count);
    kino_names groups = {0};
    int *ticket_of_group = KINO_NEW(arena, int, count);
    for (size_t i = 0; i < count; i++) {
        const kino_roster_entry *entry = &roster->entries.items[i];
        const char *video = roster->training.list.items[i];
        all.ticket_of[i] = -1;
        if (!takes_part(roster, entry, drawn_for))
            continue;
        int number = (int)all.tickets.count;
        if (by_groups && entry->group) {
            const size_t known = groups.list.count, group = (size_t)kino_names_add(arena, &groups, entry->group);
            if (group == known)
                ticket_of_group[group] = number;
            number = ticket_of_group[group];
        }
        all.tickets.count = KINO_MAX(all.tickets.count, (size_t)number + 1);
        ticket *own = &all.tickets.items[number];
        if (!own->video || strcmp(video, own->video) < 0)
            *own = (ticket){video, entry->label, own->videos, .number = number};
        own->videos++;
        all.videos++;
        all.ticket_of[i] = number;
    }
    for (ticket *own = all.tickets.items; own < all.tickets.items + all.tickets.count; own++) {
        const char *name = kino_without_video_prefix(own->video);
        kino_random random = kino_random_stream((uint64_t)roster->config.split_seed, purposes[drawn_for],
                                                kino_hash(0, name, strlen(name)));
        own->lot = kino_random_bits(&random);
    }
    qsort(all.tickets.items, all.tickets.count, sizeof(ticket), by_class_and_lot);
    return all;
}

static size_t class_end(const lottery *all, size_t first)
{
    const ticket *tickets = all->tickets.items;
    size_t end = first + 1;
    while (end < all->tickets.count && strcmp(tickets[end].label, tickets[first].label) == 0)
        end++;
    return end;
}

/* A ticket's turn is the share of its class at which rounding would take it. With `spares_one`, the last of each class
 * waits behind all others, so that every class trains as long as it can. */
static void form_queue(lottery *all, bool spares_one)
{
    ticket *tickets = all->tickets.items;
    for (size_t first = 0, end; first < all->tickets.count; first = end) {
        end = class_end(all, first);
        double videos = 0, before = 0;
        for (size_t i = first; i < end; i++)
            videos += (double)tickets[i].videos;
        for (size_t i = first; i < end; i++) {
            tickets[i].turn = i == first ? 0 : (before + (double)tickets[i].videos / 2) / videos;
            before += (double)tickets[i].videos;
        }
        if (spares_one)
            tickets[end - 1].turn = 1;
    }
    qsort(tickets, all->tickets.count, sizeof *tickets, by_turn);
}

/* Groups are taken while that brings the count nearer to what is due. One ticket is always left, if `sets_aside`. */
static void take_from_queue(lottery *all, double share, bool sets_aside)
{
    const size_t due = (size_t)round(share * (double)all->videos);
    form_queue(all, sets_aside);
    for (size_t i = 0, videos = 0; due && i + sets_aside < all->tickets.count; i++) {
        const ticket *next = &all->tickets.items[i];
        if (videos && 2 * videos + next->videos >= 2 * due)
            break;
        all->taken[next->number] = true;
        videos += next->videos;
    }
}

/* data.draw=per_class, with which the runs of Kino 0.1 resume. Each class keeps a labelled video whatever the share. */
static void take_from_each_class(lottery *all, double share, bool sets_aside)
{
    for (size_t first = 0, end, so_far = 0; first < all->tickets.count; first = end) {
        end = class_end(all, first);
        size_t due = (size_t)fmax(1, round(share * (double)(end - first)));
        if (sets_aside)
            due = KINO_MIN((size_t)round(share * (double)end) - so_far, end - first - 1);
        for (size_t i = first; i < first + due; i++)
            all->taken[all->tickets.items[i].number] = true;
        so_far += due;
    }
}

size_t kino_draw_share(kino_roster *roster, kino_role role, double share, size_t *among)
{
    KINO_SCOPED_ARENA(scratch);
    const bool sets_aside = role != KINO_LABELLED;
    lottery all = draw_lots(roster, role, &scratch);
    (roster->config.draw == KINO_DRAW_PER_CLASS ? take_from_each_class : take_from_queue)(&all, share, sets_aside);
    size_t taken = 0;
    for (size_t i = 0; i < roster->entries.count; i++) {
        if (all.ticket_of[i] < 0)
            continue;
        if (all.taken[all.ticket_of[i]]) {
            roster->entries.items[i].role = role;
            taken++;
        } else if (!sets_aside) {
            roster->entries.items[i].role = KINO_UNLABELLED;
        }
    }
    *among = all.videos;
    return taken;
}
