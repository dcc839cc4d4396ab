#!/bin/bash
# A script as people wrote them for Mahout: MAHOUT=seq2sparse old_script.sh TEXTS WORK_DIR
set -e
TEXTS=$1
WORK_DIR=$2

$MAHOUT seqdirectory -i ${TEXTS} -o ${WORK_DIR}/seq -c UTF-8 -chunk 64 -ow -xm sequential
$MAHOUT seq2sparse -i ${WORK_DIR}/seq/ -o ${WORK_DIR}/vectors -lnorm -nv -wt tfidf --maxDFPercent 85

# Classify.
$MAHOUT split -i ${WORK_DIR}/vectors/tfidf-vectors \
  --trainingOutput ${WORK_DIR}/train --testOutput ${WORK_DIR}/test \
  --randomSelectionPct 40 --overwrite --sequenceFiles -xm sequential
$MAHOUT trainnb -i ${WORK_DIR}/train -o ${WORK_DIR}/model -li ${WORK_DIR}/labelindex -ow -c
echo "held out $($MAHOUT seqdumper -i ${WORK_DIR}/test -c | awk '/^Count:/ {print $2}')"

# Find topics.
$MAHOUT rowid -i ${WORK_DIR}/vectors/tfidf-vectors -o ${WORK_DIR}/matrix --tempDir ${WORK_DIR}/temp
$MAHOUT cvb -i ${WORK_DIR}/matrix/matrix -o ${WORK_DIR}/lda -k 2
$MAHOUT vectordump -i ${WORK_DIR}/matrix/matrix -o ${WORK_DIR}/lda/vectordump \
  -vs 1 -p true -d ${WORK_DIR}/vectors/dictionary.file-* \
  -dt sequencefile -sort ${WORK_DIR}/matrix/matrix
head -1 ${WORK_DIR}/lda/vectordump
$MAHOUT seqdumper -i ${WORK_DIR}/matrix/docIndex | grep '^Key: 3:' | cut -d' ' -f4
