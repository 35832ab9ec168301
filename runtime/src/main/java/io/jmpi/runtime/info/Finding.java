package io.jmpi.runtime.info;

/** The outcome of one part of {@code jmpi info --check}. */
record Finding(Result result, String detail) {
    enum Result {
        OK("ok"),
        /** The data is right, but the host has refused the fast way. */
        SLOW("slow"),
        SKIPPED("skipped"),
        MEASURED("measured"),
        WRONG("WRONG"),
        FAILED("FAILED");

        private final String word;

        Result(String word) {
            this.word = word;
        }
    }

    static Finding of(boolean right, String detail) {
        return new Finding(right ? Result.OK : Result.WRONG, detail);
    }

    boolean passes() {
        return result != Result.WRONG && result != Result.FAILED;
    }

    String row(String name) {
        return String.format("  %-20s%-9s%s", name, result.word, detail);
    }
}
