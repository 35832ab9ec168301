import org.jspecify.annotations.NullMarked;

/** The commands {@code jmpirun} and {@code jmpi}. */
@NullMarked
module io.jmpi.launcher {
    requires info.picocli;
    requires io.jmpi;
    requires io.jmpi.examples;
    requires io.jmpi.ofi;
    requires java.instrument;
    requires jdk.compiler;
    requires jdk.unsupported;
    requires static org.apache.commons.io;

    opens io.jmpi.launcher to
            info.picocli;
}
