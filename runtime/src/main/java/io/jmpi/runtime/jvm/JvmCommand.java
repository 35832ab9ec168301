package io.jmpi.runtime.jvm;

import io.jmpi.runtime.jvm.Program.Form;
import io.jmpi.runtime.wireup.HostId;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The command line of a rank's JVM. The user's options come after jmpi's, and so override them. */
public final class JvmCommand {
    public static final String NATIVE_ACCESS = "--enable-native-access=ALL-UNNAMED";
    public static final String VECTOR_MODULE = "--add-modules=jdk.incubator.vector";

    /** The JVM prints this on stderr for {@link #VECTOR_MODULE}, and has no switch to stop it. */
    public static final String VECTOR_WARNING = "WARNING: Using incubator modules: jdk.incubator.vector\n";

    /** Without it, a JVM that is killed leaves the file of its performance counters behind. */
    public static final String NO_PERF_DATA = "-XX:-UsePerfData";

    /** The share of the host's memory for all default heaps together. The rest is left for native buffers. */
    private static final double ALL_HEAPS_PERCENT = 60;

    private static final double JVM_DEFAULT_HEAP_PERCENT = 25;
    private static final String MODULE_PATH = "--module-path=";
    private static final String ARCHIVE_PROPERTY = "io.jmpi.archive";

    /** Options that clash with an archive. So does a heap of 32 GB, since it turns compressed pointers off. */
    private static final Pattern CLASHES_WITH_ARCHIVE = Pattern.compile(
            "-XX:.*|-Xshare.*|@.*|-Xm[sx](\\d+[tT]|(3[2-9]|[4-9]\\d|\\d{3,})[gG]|\\d{5,}[mM]|\\d{8,}[kK]?)");

    private static final long MAX_ARCHIVE_HEAP_BYTES = 30L << 30;

    private JvmCommand() {}

    /** The executable of this JVM. */
    public static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }

    /**
     * The command for a rank that {@code jmpirun} starts. The program's class path must already hold jmpi's jars.
     *
     * @param ranks how many share the host's memory
     * @param jmpiJars go on the module path if the program is a module
     */
    public static List<String> forLaunch(Program program, int ranks, String jmpiJars, Map<String, String> environment) {
        return assemble(program, launchOptions(program, ranks, environment), jmpiJars);
    }

    /** The same options alone, for a JVM whose command line somebody else writes. */
    public static List<String> optionsForLaunch(Program program, int ranks, Map<String, String> environment) {
        List<String> options = new ArrayList<>(List.of(NATIVE_ACCESS));
        options.addAll(launchOptions(program, ranks, environment));
        options.addAll(program.jvmOptions());
        options.addAll(List.of("-cp", program.classPath()));
        return options;
    }

    private static List<String> launchOptions(Program program, int ranks, Map<String, String> environment) {
        List<String> options = new ArrayList<>(List.of(VECTOR_MODULE));
        double heapPercent = ALL_HEAPS_PERCENT / ranks;
        // The command line would override a percentage in the environment, though not an -Xmx.
        boolean sharesHeap = heapPercent < JVM_DEFAULT_HEAP_PERCENT
                && !optionsIn(environment).contains("MaxRAMPercentage");
        if (sharesHeap) {
            options.add("-XX:MaxRAMPercentage=" + Math.floor(heapPercent * 1000) / 1000);
        }
        if (!sharesHeap || HostId.memoryBytes() * heapPercent / 100 < MAX_ARCHIVE_HEAP_BYTES) {
            options.addAll(archiveOptions(program, environment));
        }
        return options;
    }

    /**
     * The command for a rank that this rank spawns, which inherits its class path and jmpi's system properties. It does
     * not get {@link #VECTOR_MODULE}, since nobody filters the warning out of its output.
     *
     * @param directory where a relative path to a jar starts
     * @throws IllegalArgumentException if the arguments name no program, or a jar without a main class
     */
    public static List<String> forSpawn(String java, List<String> args, Path directory, Map<String, String> environment)
            throws IOException {
        Program program = Program.parse(java, args, "");
        if (program.form() == Form.JAR) {
            String main = program.mainClassOfJar(directory);
            if (main == null) {
                throw new IllegalArgumentException(
                        program.target() + " has no Main-Class; spawn it with -cp and the name of a class");
            }
            // The option -jar would ignore the class path.
            program = program.withClassPath(program.target()).withMainClass(main);
        }
        String own = program.classPath().isEmpty() ? "" : program.classPath() + ":";
        List<String> options = new ArrayList<>(List.of(NO_PERF_DATA));
        options.addAll(archiveOptions(program, environment));
        for (String name : System.getProperties().stringPropertyNames()) {
            if (name.startsWith("jmpi.")) {
                options.add("-D" + name + "=" + System.getProperty(name));
            }
        }
        String modules = JvmCommand.class.getModule().isNamed() ? System.getProperty("jdk.module.path", "") : "";
        return assemble(program.withClassPath(own + inheritedClassPath()), options, modules);
    }

    /** This JVM's class path, made absolute. Under {@code jmpirun -jar} it lacks jmpi's jars, so they are added. */
    public static String inheritedClassPath() {
        List<String> entries = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(":", -1)) {
            entries.add(Path.of(entry).toAbsolutePath().normalize().toString());
        }
        CodeSource source = JvmCommand.class.getProtectionDomain().getCodeSource();
        try {
            if (source != null && source.getLocation().getProtocol().equals("file")) {
                Path ownJar = Path.of(source.getLocation().toURI());
                if (!entries.contains(ownJar.toString())) {
                    entries.add(ownJar.resolveSibling("*").toString());
                }
            }
        } catch (URISyntaxException unusable) {
            // The child has to make do with the class path.
        }
        return String.join(":", entries);
    }

    private static List<String> assemble(Program program, List<String> ownOptions, String jmpiModules) {
        List<String> command = new ArrayList<>(List.of(program.java(), NATIVE_ACCESS));
        command.addAll(ownOptions);
        command.addAll(program.jvmOptions());
        if (program.form() == Form.MODULE && !jmpiModules.isEmpty()) {
            // A module cannot require what is on the class path. The last module path wins, so ours repeats the user's.
            String modulePath = MODULE_PATH;
            for (String option : program.jvmOptions()) {
                modulePath = option.startsWith(MODULE_PATH) ? option + ":" : modulePath;
            }
            command.add(modulePath + jmpiModules);
            command.add("--add-modules=io.jmpi,io.jmpi.compat");
            command.add("--enable-native-access=io.jmpi.sys");
        }
        // The option -jar ignores -cp. The manifest of the launcher's Java agent brings jmpi's jars instead.
        command.addAll(program.form() == Form.JAR ? List.of("-jar") : List.of("-cp", program.classPath()));
        command.add(program.target());
        command.addAll(program.arguments());
        return command;
    }

    /**
     * The options that select the CDS archive, if this process has one and it suits the program. A JVM whose class path
     * does not start with jmpi's libraries ignores the archive, so it can cost time but never run stale code.
     */
    private static List<String> archiveOptions(Program program, Map<String, String> environment) {
        String file = System.getProperty(ARCHIVE_PROPERTY);
        if (file == null || program.form() != Form.CLASS || !program.java().equals(java())) {
            return List.of();
        }
        List<String> usersOptions =
                new ArrayList<>(List.of(optionsIn(environment).split(" ", -1)));
        usersOptions.addAll(program.jvmOptions());
        return usersOptions.stream().anyMatch(CLASHES_WITH_ARCHIVE.asMatchPredicate())
                ? List.of()
                : List.of(
                        "-XX:SharedArchiveFile=" + file,
                        "-Xlog:cds*=off,aot*=off",
                        "-D" + ARCHIVE_PROPERTY + "=" + file);
    }

    private static String optionsIn(Map<String, String> environment) {
        return environment.getOrDefault("JAVA_TOOL_OPTIONS", "") + " "
                + environment.getOrDefault("JDK_JAVA_OPTIONS", "");
    }
}
