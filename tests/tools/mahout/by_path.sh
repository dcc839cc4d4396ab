#!/bin/bash
# In the two shapes of the scripts in Mahout's examples/bin, where it is put: by_path.sh TEXTS WORK_DIR
set -e
cd "${0%/*}"

MAHOUT="../../bin/mahout"
[ -e $MAHOUT ] || exit 3
$MAHOUT seqdirectory -i "$1" -o "$2/seq" -ow -xm sequential
$MAHOUT kmeans -k 2

cd ../..
./bin/mahout seq2sparse -i "$2/seq" -o "$2/vectors" -nv -wt tf -s 1
./bin/mahout vectordump -i "$2/vectors" -p -fi /b/5
./bin/mahout org.apache.mahout.classifier.sgd.TrainNewsGroups
