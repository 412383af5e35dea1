<?php
// A sabre/dav CalDAV server for `php -S`. A calendar whose URI starts with "readonly" can be written only by the
// client with the user agent "phone".

error_reporting(E_ERROR);
require getenv('SABRE_AUTOLOADER');

class PasswordBackend extends Sabre\DAV\Auth\Backend\AbstractBasic {
    protected function validateUserPass($username, $password) {
        return $password === getenv('SABRE_PASSWORD');
    }
}

class AclPlugin extends Sabre\DAVACL\Plugin {
    public function getCurrentUserPrivilegeSet($node) {
        $node = is_string($node) ? $this->server->tree->getNodeForPath($node) : $node;
        $privileges = parent::getCurrentUserPrivilegeSet($node);
        $isReadOnly = str_starts_with($node->getName(), 'readonly') || str_contains($this->server->getRequestUri(), '/readonly');
        if ($privileges && $isReadOnly && $_SERVER['HTTP_USER_AGENT'] !== 'phone') {
            return array_values(array_filter($privileges, fn($privilege) => str_contains($privilege, '}read')));
        }
        return $privileges;
    }
}

$database = new PDO('sqlite:' . getenv('SABRE_DATABASE'));
$database->exec('PRAGMA synchronous = OFF');
$principals = new Sabre\DAVACL\PrincipalBackend\PDO($database);
$server = new Sabre\DAV\Server([
    new Sabre\CalDAV\Principal\Collection($principals),
    new Sabre\CalDAV\CalendarRootNode($principals, new Sabre\CalDAV\Backend\PDO($database)),
]);
$server->setBaseUri('/');
$server->addPlugin(new Sabre\DAV\Auth\Plugin(new PasswordBackend(), 'tests'));
$server->addPlugin(new AclPlugin());
$server->addPlugin(new Sabre\CalDAV\Plugin());
$server->exec();
