// A host with the programs and servers that the sweep's modules work on.
import fs from 'node:fs';
import path from 'node:path';
import type { LabHost } from '../system/support/host.ts';

const PACKAGES = [
  'acl apache2 cron curl dnf git gnupg iptables libcap2-bin locales mariadb-server openssl postgresql rpm rsync ufw',
  'pacman-package-manager policycoreutils-python-utils selinux-policy-default zypper',
  // Only Ansible's modules use these.
  'python3-cryptography python3-debian python3-passlib python3-psycopg2 python3-pymysql python3-venv',
].flatMap((names) => names.split(' '));

const PREPARE = `set -e
git init -q /srv/origin; cd /srv/origin; cp -r /etc/pam.d .; git add .
git -c user.name=a -c user.email=a@example.test commit -qm first
su -l postgres -c 'createuser --superuser root'
ln -s /opt/npm/bin/npm-cli.js /usr/bin/npm
printf '%s\\n' offline=true audit=false fund=false update-notifier=false >/root/.npmrc
mkdir -p /srv/app/lib
echo '{"name": "lib", "version": "1.0.0"}' >/srv/app/lib/package.json
echo '{"dependencies": {"lib": "file:lib"}}' >/srv/app/package.json
# Ansible's pacman needs a repository with a group, a package that was installed by name, and one that is a dependency.
mkdir -p /srv/arch/spare-1-1; cd /srv/arch
printf '%s\\n' %NAME% spare '' %VERSION% 1-1 '' %GROUPS% all '' >spare-1-1/desc; tar -czf tiny.db spare-1-1
printf '%s\\n' '[options]' 'SigLevel = Never' '[tiny]' 'Server = file:///srv/arch' >/etc/pacman.conf
for name in kept needed spare; do
  printf '%s\\n' "pkgname = $name" 'pkgver = 1-1' 'arch = any' >.PKGINFO; tar -cf $name.pkg.tar .PKGINFO
done
pacman -Sy; pacman -U --noconfirm *.pkg.tar; pacman -D --asdeps needed`;

export async function equip(host: LabHost): Promise<void> {
  await host.install(PACKAGES);
  // Debian's npm would bring hundreds of packages, so the host gets this machine's.
  fs.cpSync(path.resolve(process.execPath, '../../lib/node_modules/npm'), host.path('/opt/npm'), { recursive: true });
  fs.copyFileSync(process.execPath, host.path('/usr/bin/node'));
  await host.sh(PREPARE);
}
