package io.jmpi.launcher.program;

import io.jmpi.launcher.base.LaunchException;
import io.jmpi.runtime.jvm.Program;
import io.jmpi.runtime.jvm.Program.Form;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.stream.Stream;

/** Finds the files that {@code --preload-files} and {@code --preload-classpath} send to the other hosts. */
public final class PreloadList {
    private static final int MAX_FILES = 100_000;
    private static final long MAX_BYTES = 16L << 30;

    private final Set<Path> files = new LinkedHashSet<>();
    private final Set<Path> classPathEntries = new LinkedHashSet<>();
    private final Map<String, String> inWorkingDirectory = new HashMap<>();
    private boolean classPath;
    private long bytes;

    /** Absolute paths, each once. */
    public List<Path> files() {
        return List.copyOf(files);
    }

    public Preload preload() {
        return new Preload(Map.copyOf(inWorkingDirectory), classPath);
    }

    /** A file or folder inside the current directory keeps its relative path. Any other keeps only its name. */
    public void addFile(Path given) {
        Path source = given.toAbsolutePath().normalize();
        if (!Files.exists(source)) {
            throw new LaunchException("there is no file " + source + " for --preload-files");
        }
        boolean isInside = !given.isAbsolute() && !given.normalize().startsWith("..");
        Path base = isInside ? Path.of("").toAbsolutePath() : Objects.requireNonNullElse(source.getParent(), source);
        walk(source, file -> {
            String name = base.relativize(file).toString();
            String original = Files.isDirectory(file) ? Preload.FOLDER : file.toString();
            String other = inWorkingDirectory.put(name, original);
            if (other != null && !other.equals(original)) {
                String first = other.equals(Preload.FOLDER) ? "a folder" : other;
                throw new LaunchException("--preload-files would copy both " + first + " and " + file + " to " + name
                        + "; rename one of them");
            }
        });
    }

    /** Adds the class path or the jar, the module path, and all that the manifests of those jars name. */
    public void addClassPath(AppContext app) {
        classPath = true;
        Program program = app.program();
        if (program.form() == Form.VERBATIM) {
            throw new LaunchException("--preload-classpath cannot see the class path of " + program.target()
                    + "; give -cp and a class, -jar or -m on the command line");
        }
        try {
            if (program.form() == Form.JAR) {
                addEntry(app.directory().resolve(program.target()));
            } else if (program.form() != Form.MODULE || !program.classPath().equals(".")) {
                addEntries(program.classPath(), app);
            }
            for (String option : program.jvmOptions()) {
                if (option.startsWith(Preload.MODULE_PATH)) {
                    addEntries(option.substring(Preload.MODULE_PATH.length()), app);
                }
            }
        } catch (IOException | IllegalArgumentException e) {
            throw new LaunchException("cannot read the class path for --preload-classpath (" + e + ")", e);
        }
    }

    private void addEntries(String path, AppContext app) throws IOException {
        for (Path entry : ProgramCheck.expand(path, app.directory())) {
            addEntry(entry);
        }
    }

    /** As for {@code java}, an entry that does not exist is no error. */
    private void addEntry(Path given) throws IOException {
        Path entry = given.normalize();
        if (!Files.exists(entry) || !classPathEntries.add(entry)) {
            return;
        }
        walk(entry, _ -> {});
        if (Files.isRegularFile(entry)) {
            for (String reference : manifestClassPath(entry).split(" ", -1)) {
                if (!reference.isEmpty() && !URI.create(reference).isAbsolute()) {
                    addEntry(Path.of(entry.toUri().resolve(reference)));
                }
            }
        }
    }

    private static String manifestClassPath(Path file) throws IOException {
        try (JarFile jar = new JarFile(file.toFile())) {
            Manifest manifest = Objects.requireNonNullElseGet(jar.getManifest(), Manifest::new);
            return Objects.requireNonNullElse(manifest.getMainAttributes().getValue(Attributes.Name.CLASS_PATH), "");
        }
    }

    private void walk(Path start, Consumer<Path> action) {
        try (Stream<Path> tree = Files.walk(start, FileVisitOption.FOLLOW_LINKS)) {
            tree.forEach(file -> {
                if (Files.isRegularFile(file)) {
                    add(file, start);
                    action.accept(file);
                } else if (Files.isDirectory(file)) {
                    action.accept(file);
                }
            });
        } catch (IOException | UncheckedIOException e) {
            throw new LaunchException("cannot read all of " + start + " to preload it (" + e.getMessage() + ")", e);
        }
    }

    private void add(Path file, Path start) {
        if (!Files.isReadable(file)) {
            throw new LaunchException("cannot read " + file + " to preload it; change its permissions");
        }
        bytes += files.add(file) ? file.toFile().length() : 0;
        if (files.size() > MAX_FILES || bytes > MAX_BYTES) {
            throw new LaunchException("with " + start + ", there are over " + MAX_FILES + " files or "
                    + (MAX_BYTES >> 30) + " GiB to preload; name less, or use a shared file system");
        }
    }
}
