# A nightly build whose term ids never change. It needs seq2sparse and scikit-learn.
# Put each day's documents in DAYS, as a file whose name sorts after the earlier ones, and run make.

DAYS = days
OPTIONS = -a english -s 1 -n 2
SEQ2SPARSE = seq2sparse
PYTHON = python3

files = $(sort $(wildcard $(DAYS)/*.jsonl))
results = $(files:$(DAYS)/%.jsonl=build/days/%)

.DELETE_ON_ERROR:
# A killed run leaves the old result whole, and make must not take it away.
.PRECIOUS: build/all/_SUCCESS

build/predictions.tsv: build/classifier.joblib $(results:=/_SUCCESS)
	$(PYTHON) classifier.py predict $< $(results) > $@

# All the documents so far. Each term keeps the id that it had last night.
build/all/_SUCCESS: $(files)
	$(SEQ2SPARSE) -i $(DAYS) -o $(@D) --idsFrom $(@D) --repeatedKeys last $(OPTIONS)

# What follows | must be up to date first, but is no reason to make a target again.
build/days/%/_SUCCESS: $(DAYS)/%.jsonl | build/all/_SUCCESS
	$(SEQ2SPARSE) transform --model build/all -i $< -o $(@D) --allowEmpty

# It is trained once, on the first night. Remove it to train again.
build/classifier.joblib: | build/all/_SUCCESS
	$(PYTHON) classifier.py train $@ build/all
