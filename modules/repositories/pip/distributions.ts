// Python programs for the inverse of pip. They run in the environment that pip changes.

/** Prints `name<TAB>value`, where the value lists the folders of the distribution's metadata. It imports little, to be quick. */
export const LIST_DISTRIBUTIONS = String.raw`
import os, sys
found = {}
for folder in filter(os.path.isdir, sys.path):
    for entry in sorted(os.listdir(folder)):
        stem, kind = os.path.splitext(entry)
        if kind in ('.dist-info', '.egg-info', '.egg-link'):
            name = (stem if kind == '.egg-link' else stem.split('-')[0]).lower().replace('_', '-').replace('.', '-')
            path = os.path.join(folder, entry)
            origin = os.path.join(path, 'direct_url.json')
            if os.path.exists(origin):
                import zlib
                path += '#%d' % zlib.crc32(open(origin, 'rb').read())
            found.setdefault(name, []).append(path)
for name in found:
    print(name + '\t' + '|'.join(found[name]))
`;

/**
 * With `obstacles` it fetches the old wheels, and prints what must be left. With `restore` it changes the environment.
 * Further arguments are pip's options. A wheel counts only if it holds the very files that were installed, so a package of
 * the same name on another index is never taken.
 */
export const RESTORE_DISTRIBUTIONS = String.raw`
import base64, email, glob, hashlib, os, re, site, subprocess, sys, zipfile
from importlib import metadata
from pip._vendor.packaging.requirements import Requirement

action, options = sys.argv[1], sys.argv[2:]

def pip(*words, **more):
    return subprocess.call([sys.executable, '-m', 'pip', '--disable-pip-version-check', '--no-input', *words], stdin=subprocess.DEVNULL, **more)

def canonical(name):
    return re.sub(r'[-_.]+', '-', name).lower()

def paths(value):
    return [] if value == '-' else value.split('|')

def version_of(path):
    return (os.path.splitext(os.path.basename(path))[0].split('-') + ['0'])[1]

def lines_of(path):
    return open(path).read().splitlines() if os.path.exists(path) else []

def wheel_of(name, path):
    folder = os.path.join('wheels', name)
    if not glob.glob(folder + '/*.whl'):
        pip('download', '--no-deps', '--only-binary=:all:', '--retries=1', '-d', folder, '-r', 'indexes', *options,
            name + '==' + version_of(path), stdout=subprocess.DEVNULL)
    return (glob.glob(folder + '/*.whl') + [None])[0]

def is_same(wheel, path):
    record = '\n'.join(line for line in lines_of('records') if line.startswith(path + '/RECORD:'))
    sums = set(re.findall(r',sha256=([\w-]+)', record))
    archive = zipfile.ZipFile(wheel)
    def is_known(member):
        digest = base64.urlsafe_b64encode(hashlib.sha256(archive.read(member)).digest()).decode().rstrip('=')
        # pip rewrites the first line of a script.
        return digest in sums or '.data/scripts/' in member and '/bin/%s,' % os.path.basename(member) in record
    return all(is_known(member) for member in archive.namelist() if not re.search(r'(/|\.dist-info/RECORD.*)$', member))

def requirements(texts):
    for text in texts or []:
        try:
            one = Requirement(text)
            if not one.marker or one.marker.evaluate({'extra': ''}):
                yield canonical(one.name), one.specifier
        except ValueError:
            pass

rows = {name: (paths(before), paths(after)) for name, before, after in (line.rstrip('\n').split('\t') for line in sys.stdin)}
lost = {name: [path for path in before if path not in after] for name, (before, after) in rows.items()}

if action == 'restore':
    going = [name for name, (before, after) in rows.items() if set(after) - set(before) and not lost[name]]
    status = pip('uninstall', '-y', *going) if going else 0
    for is_own in (False, True):
        # pip would record a wheel that is named by its path as coming from there.
        words = [word for name, old in lost.items() if old and old[0].startswith(site.getusersitepackages() + '/') == is_own
                 for word in ('-f', 'wheels/' + name, name + '==' + version_of(old[0]))]
        if words:
            status |= pip('install', '--no-index', '--no-deps', '--force-reinstall', *['--user'] * is_own, *words)
    sys.exit(status)

def bar(name, reason):
    print(name + '\t' + reason)
    del rows[name]

old_needs = {}
for name in [name for name in rows if lost[name]]:
    path = lost[name][0]
    if not path.endswith('.dist-info'):
        bar(name, 'its old version did not come from an index as a wheel')
        continue
    wheel = wheel_of(name, path)
    if not wheel:
        bar(name, 'no index has a wheel of its old version, ' + version_of(path))
    elif not is_same(wheel, path):
        os.remove(wheel)
        bar(name, 'what the index has as version %s is not what was installed' % version_of(path))
    else:
        archive = zipfile.ZipFile(wheel)
        member = next(one for one in archive.namelist() if re.fullmatch(r'[^/]+\.dist-info/METADATA', one))
        old_needs[name] = list(requirements(email.message_from_bytes(archive.read(member)).get_all('Requires-Dist')))

versions, needs = {}, {}
for one in reversed(list(metadata.distributions())):
    name = canonical(one.metadata['Name'] or '')
    versions[name], needs[name] = one.version, list(requirements(one.requires))
for subject, name, before, _ in (line.split('\t') for line in lines_of(os.environ['expected'])):
    if subject == os.environ['subject']:
        versions[name], needs[name] = version_of(paths(before)[0]) if paths(before) else None, []

def allows(specifier, version):
    return version is not None and specifier.contains(version, prereleases=True)

def first_obstacle():
    then = dict(versions, **{name: version_of(before[0]) if before else None for name, (before, _) in rows.items()})
    for name in then:
        for needed, specifier in (old_needs if name in rows else needs).get(name, []):
            if allows(specifier, then.get(needed)):
                continue
            if name not in rows and needed in rows and allows(specifier, versions.get(needed)) and name not in unchanged:
                return needed, name + ' needs it'
            if name in rows and needed not in rows and needed not in unchanged and needed in versions:
                return name, 'its old version needs %s%s' % (needed, specifier)

# What is as it was before the run managed with the old state then.
unchanged = {line.split('\t')[0] for line in set(lines_of('before')) & set(lines_of('now'))}
for obstacle in iter(first_obstacle, None):
    bar(*obstacle)
`;
