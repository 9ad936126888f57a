#!/bin/sh
# Makes a tiny file of each stored format with the kino on the PATH. When a format's version rises, add the new
# archive beside the old ones, which are never made again.
# usage: make.sh CONFIGS_FOLDER ARCHIVE.tar.gz
set -eu
configs=$(realpath "$1") archive=$(realpath "$2") folder=$(mktemp -d)
cd "$folder"
mkdir -p data/rows data/text data/frames

table() {
    awk "BEGIN { srand($1); for (i = 1; i <= $2 * 4; i++) printf \"%.2f%s\", rand(), i % 4 ? \",\" : \"\n\" }"
}

echo video,split,start,end,duration,keep,query_id,group >data/manifest.csv
for v in 0 1 2 3 4 5 6 7; do
    table "$v" 20 >"data/rows/v$v.csv"
    table "1$v" 3 >"data/text/q$v.csv"
    printf "\223NUMPY\001\000\166\000%-117s\n" "{'descr': '|u1', 'fortran_order': False, 'shape': (4, 8, 8, 3)}" >"data/frames/v$v.npy"
    table "2$v" 40 | head -c 768 >>"data/frames/v$v.npy"
    echo "v$v,$([ "$v" -lt 5 ] && echo train || echo test),$v,$((v + 6)),20,$v $((v + 3)),q$v,g$((v / 5))$((v % 5 / 2))"
done >>data/manifest.csv
cut -d, -f1,6 data/manifest.csv >data/folds.csv
kino pack data/rows -o data/features.h5
rm -r data/rows

# Each stops inside its second epoch.
train() {
    name=$1 config=$2
    shift 2
    kino train "$configs/$config" data.root=data threads=1 train.epochs=2 train.steps_per_epoch=2 train.max_steps=3 \
        "$@" -o "$name"
}
train proposals proposals/own-data.yaml data.width=4 data.held_out=0.2 data.labelled_fraction=0.5 train.keep=held_out \
    model.length=16 model.durations=8 model.bins=2 model.hidden_1d=4 model.hidden_3d=4 model.hidden_2d=4 \
    model.shift_divisor=2 train.batch=2 train.unlabelled_batch=2 eval.proposals=5
train summarization summarization/own-data.yaml data.dataset=folds.csv data.folds=2 data.width=4 data.rate=1 \
    model.hidden=4 eval.draws=2
train grounding grounding/own-data.yaml data.manifest=manifest.csv data.streams=features.h5:4 data.text_width=4 \
    data.clip_seconds=1 model.width=4 model.heads=1 model.ffn=4 model.layers=1 train.batch=2
train vrag retrieval/vrag-own-data.yaml model.hidden=4 model.keys=4 model.layers=1 model.embedding=4 train.batch=2 \
    train.triplets=4
train multi-embed retrieval/multi-embed-own-data.yaml data.features=frames model.high=8 model.low=4 model.stem_1=2 \
    model.stem_2=2 model.hidden=2 model.scorer_width=2 train.batch=2 autoencoder.epochs=1 autoencoder.steps_per_epoch=2

kino index vrag data/features.h5 -o index
printf 'base: vrag/config.yaml\nseeds: 2\ncolumns: [mAP]\nrows: [{name: kept row}]\n' >table.yaml
kino sweep table.yaml -o sweep
ffmpeg -loglevel error -f lavfi -i testsrc=s=32x32:r=2:d=2 clip.mp4
kino extract keyframes clip.mp4 size=8 -o extracted.h5
find . \( -name report.html -o -name report_plots -o -name log.txt \) -prune -exec rm -r {} +
tar --sort=name --owner=0 --group=0 -czf "$archive" -- *
rm -r "$folder"
