import org.jspecify.annotations.NullMarked;

/** Runnable examples and the benchmarks. They use nothing but jmpi's public API. */
@NullMarked
module io.jmpi.examples {
    requires io.jmpi;
    requires java.management;
    requires transitive info.picocli;

    exports io.jmpi.examples.bench to
            io.jmpi.launcher;

    opens io.jmpi.examples.bench to
            info.picocli;
}
