title: SSTAP's components on CaptainCook4D, with 20% of the labels
label: tab:captaincook-sstap
notes:
  - S is the temporal shift, F the flip, R the reconstruction and C the clip order.
  - Each row is compared with its control, which has no unlabelled videos. Each seed draws its own labelled videos.
base: ../proposals/captaincook.yaml
seeds: 5
seeded: [data.split_seed]
data.labelled_fraction: 0.2
columns: [AUC]
grid: {train.use_unlabelled: [false, true]}
rows:
  - name: BMN
    grid: {train.use_unlabelled: [false]}
    model: {mean_teacher: false, reconstruction: false, order: false}
  - name: Mean teacher
    baseline: Mean teacher, use_unlabelled=false
    model: {shift: false, flip: false, reconstruction: false, order: false}
  - name: SSTAP -S -R -C
    baseline: SSTAP -S -R -C, use_unlabelled=false
    model: {shift: false, reconstruction: false, order: false}
  - name: SSTAP -F -R -C
    baseline: SSTAP -F -R -C, use_unlabelled=false
    model: {flip: false, reconstruction: false, order: false}
  - name: SSTAP -R -C
    baseline: SSTAP -R -C, use_unlabelled=false
    model: {reconstruction: false, order: false}
  - name: SSTAP -F -R
    baseline: SSTAP -F -R, use_unlabelled=false
    model: {flip: false, reconstruction: false}
  - name: SSTAP -F
    baseline: SSTAP -F, use_unlabelled=false
    model: {flip: false}
  - name: SSTAP
    baseline: SSTAP, use_unlabelled=false
