package io.jmpi.launcher.program;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.runtime.jvm.Program;
import io.jmpi.runtime.jvm.Program.Form;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Tells a program such as {@code hostname} or {@code numactl java ...} from a main class. */
public final class Executables {
    private static final int SHEBANG_BYTES = 256;

    private Executables() {}

    /** Leaves the app context as it is unless its main class, which came without the word {@code java}, is none. */
    public static AppContext recognise(AppContext app) {
        Program program = app.program();
        String word = program.target();
        if (program.form() != Form.CLASS || word.endsWith(".jar") || word.endsWith(".class")) {
            return app;
        }
        boolean onPath = isRunnable(word, app);
        boolean inDirectory = !onPath && isRunnable(app.directory().resolve(word));
        List<String> words = new ArrayList<>(List.of(inDirectory ? "./" + word : word));
        words.addAll(program.arguments());
        AppContext wrapped = behindWrapper(words, app);
        // A word that can name no class may be a program that only the other hosts have.
        boolean mayRun = onPath || inDirectory || wrapped != null || word.matches(".*[/-].*");
        if (!mayRun || ProgramCheck.hasClass(program, app.directory())) {
            return app;
        }
        return wrapped != null
                ? wrapped
                : app.running(
                        List.of(),
                        new Program(
                                program.java(),
                                program.jvmOptions(),
                                program.classPath(),
                                Form.EXECUTABLE,
                                words.getFirst(),
                                program.arguments()));
    }

    static void check(String word, AppContext app) {
        Path file = app.directory().resolve(word).normalize();
        if (word.contains("/") && hasWindowsShebang(file)) {
            throw new LaunchException(file + " has the line endings of Windows, so its interpreter cannot be found;"
                    + " save it with LF endings, or run dos2unix on it");
        }
        if (isRunnable(word, app)) {
            return;
        }
        throw new LaunchException(
                Files.isRegularFile(file)
                        ? file + " is not executable; run chmod +x on it"
                        : word.contains("/")
                                ? "there is no program " + file
                                : "there is no program " + word + " on PATH; give its path, or pass PATH on with -x");
    }

    /** The kernel takes the carriage return for a part of the first line, and then reports a missing file. */
    private static boolean hasWindowsShebang(Path file) {
        if (!isRunnable(file)) {
            return false;
        }
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(SHEBANG_BYTES), ISO_8859_1).matches("(?s)#![^\\n]*\\r\\n.*");
        } catch (IOException unreadable) {
            return false;
        }
    }

    /** Null unless a Java program follows the word {@code java}. In {@code grep java notes}, none does. */
    private static @Nullable AppContext behindWrapper(List<String> words, AppContext app) {
        Program outer = app.program();
        for (int java = 1; java < words.size(); java++) {
            Program inner = Program.isJava(words.get(java)) ? parse(words.subList(java, words.size()), outer) : null;
            if (inner != null && isProgram(inner, outer, app.directory())) {
                List<String> options = new ArrayList<>(outer.jvmOptions());
                options.addAll(inner.jvmOptions());
                return app.running(List.copyOf(words.subList(0, java)), inner.withOptions(options));
            }
        }
        return null;
    }

    private static @Nullable Program parse(List<String> words, Program outer) {
        try {
            return Program.parse(words.getFirst(), words.subList(1, words.size()), outer.classPath());
        } catch (IllegalArgumentException namesNoProgram) {
            return null;
        }
    }

    private static boolean isProgram(Program inner, Program outer, Path directory) {
        if (inner.form() == Form.SOURCE) {
            return Files.isRegularFile(directory.resolve(inner.target()));
        }
        return inner.form() != Form.CLASS
                || !inner.classPath().equals(outer.classPath())
                || ProgramCheck.hasClass(inner, directory);
    }

    /** Whether {@code execvp} would find it. */
    private static boolean isRunnable(String word, AppContext app) {
        if (word.contains("/")) {
            return isRunnable(app.directory().resolve(word));
        }
        Map<String, String> variables = app.variables().containsKey("PATH") ? app.variables() : System.getenv();
        return Arrays.stream(variables.getOrDefault("PATH", "/bin:/usr/bin").split(File.pathSeparator, -1))
                .anyMatch(folder -> isRunnable(app.directory().resolve(folder).resolve(word)));
    }

    private static boolean isRunnable(Path file) {
        return Files.isRegularFile(file) && Files.isExecutable(file);
    }
}
